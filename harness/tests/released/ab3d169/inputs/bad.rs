type Bad = Nowhere;
