int f(int);
int run(void) { return f(1); }
