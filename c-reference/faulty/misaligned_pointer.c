// Puts the copy of an 8-aligned argument at a multiple of 4.
//
// case: #[repr(C)] struct Pair(u64, u64); extern "C" { fn f(a: Pair); }
// side: caller
// kind: effect
// rule: a value passed by pointer must be aligned for its type
// evidence: argument 0 lies 4 bytes past a multiple of its alignment, 8

#include "peer.h"

typedef struct { uint64_t first, second; } Pair;

IMPORTED void peer(void *a);

void caller(void) {
    char *copy = move_stack_pointer(-32) + (FAULTY ? 4 : 8);
    __builtin_memcpy(copy, &SENT(Pair, 0), sizeof(Pair));
    peer(copy);
    move_stack_pointer(32);
    KEPT(Pair, 0) = SENT(Pair, 0);
}
