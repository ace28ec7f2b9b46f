// Fills the upper bits of a negative argument with zeros.
//
// case: extern "C" { fn f(a: i8); }
// side: caller
// kind: effect
// rule: a bare narrow integer must be extended to 32 bits
// evidence: argument 0 travels as 0x000000

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    peer(FAULTY ? SENT(uint8_t, 0) : SENT(int8_t, 0));
}
