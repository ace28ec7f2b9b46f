// Does not round its frame up to 16 bytes.
//
// case: extern "C" { fn f(a: i32); }
// side: caller
// kind: effect
// rule: the stack pointer must be 16-aligned
// evidence: 8 bytes past a multiple of 16

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    int frame = FAULTY ? 8 : 16;
    move_stack_pointer(-frame);
    peer(SENT(int32_t, 0));
    move_stack_pointer(frame);
}
