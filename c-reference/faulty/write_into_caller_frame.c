// Writes just before the copy that it was given. Its twin writes to the copy, which it owns.
//
// case: #[repr(C)] struct Pair(u64, u64); extern "C" { fn f(a: Pair); }
// side: callee
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: in the caller's stack

#include "peer.h"

typedef struct { uint64_t first, second; } Pair;

void callee(Pair *a) {
    SEEN(Pair, 0) = *a;
    ((volatile char *)a)[FAULTY ? -1 : 0] ^= 1;
}
