typedef struct { unsigned limbs[4]; } private_point;
static const private_point generator;

int ok_is_zero(const private_point *p) { return !p->limbs[0]; }
void ok_multiply(private_point *scratch) {}
const private_point *bad_generator(void) { return &generator; }
long long bad_definition(long long x) { return x; }
void ok_pair(private_point *p) {}
void ok_grow(int *t) {}
void bad_between_objects(double x) {}
