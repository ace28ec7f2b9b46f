struct Pair { char a; long long b; };
void pass(struct Pair *pair);
