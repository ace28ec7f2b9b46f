int f(long long a) { return a; }
