/* The C that stands in for the runtime's side of these calls is a golden file. */
#include <stdbool.h>

typedef struct { int a, b; } Pair;
typedef struct { bool a, b; int z; } Flags;

Pair ok_pair(Pair a);
int ok_marshalled_bools(Flags a);
int ok_callback(int (*visit)(Pair, void *), void *user);
