/* No source includes this. */
#include <stdbool.h>
typedef struct { unsigned long long limbs[2]; } point;
typedef struct opaque pairing;
typedef struct opaque tree;

bool ok_is_zero(const point *p);
void ok_multiply(unsigned long long *scratch);
const point *bad_generator(void);
int bad_definition(int x);
void ok_pair(pairing *p);
void ok_grow(tree *t);
void ok_never_built(void);
