struct Pair { char a; long long b; char text[32]; };
struct Pair pass(struct Pair pair);
void done(void);
