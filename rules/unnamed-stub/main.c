int area(int side);
int run(void) { return area(2); }
