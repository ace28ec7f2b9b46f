int bad_area(int side);
int run(void) { return bad_area(2); }
