static inline int odd_next(int n) { return n + 1; }
int ok_next(int n);
