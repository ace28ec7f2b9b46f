int bad_area(int side) { return side * side; }
int run(void) { return ((int (*)(double))bad_area)(2); }
