int bad_area(long long side) { return side * side; }
