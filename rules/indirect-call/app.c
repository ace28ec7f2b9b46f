typedef double (*Scale)(double);
int odd_step(int n) { return n + 1; }
Scale scale = (Scale)odd_step;
double run(void) { return scale(1); }
