// Fills the upper bits of a negative result with zeros.
//
// case: extern "C" { fn f() -> i16; }
// side: callee
// kind: effect
// rule: a bare narrow integer must be extended to 32 bits
// evidence: the result travels as 0x0000

#include "peer.h"

int32_t callee(void) {
    return FAULTY ? SENT(uint16_t, RESULT) : SENT(int16_t, RESULT);
}
