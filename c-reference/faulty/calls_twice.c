// Repeats the call.
//
// case: extern "C" { fn f(a: i32); }
// side: caller
// kind: effect
// rule: the caller must make the call, once
// evidence: it made 2 calls

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    peer(SENT(int32_t, 0));
    if (FAULTY) peer(SENT(int32_t, 0));
}
