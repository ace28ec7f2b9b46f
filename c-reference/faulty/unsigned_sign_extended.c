// Extends an unsigned argument as if it had a sign.
//
// case: extern "C" { fn f(a: u8); }
// side: caller
// kind: effect
// rule: a bare narrow integer must be extended to 32 bits
// evidence: argument 0 travels as 0xffffff

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    peer(FAULTY ? SENT(int8_t, 0) : SENT(uint8_t, 0));
}
