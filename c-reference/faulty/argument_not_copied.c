// Points the callee at its own variable.
//
// case: #[repr(C)] struct Pair(u64, u64); extern "C" { fn f(a: Pair); }
// side: caller
// kind: effect
// rule: an argument passed by pointer must be a copy
// evidence: the callee overwrote its argument 0

#include "peer.h"

typedef struct { uint64_t first, second; } Pair;

IMPORTED void peer(Pair *a);

void caller(void) {
    Pair original = SENT(Pair, 0), copy = original;
    peer(FAULTY ? &original : &copy);
    KEPT(Pair, 0) = original;
}
