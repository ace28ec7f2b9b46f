// Returns without releasing its frame.
//
// case: extern "C" { fn f(a: i32); }
// side: caller
// kind: effect
// rule: the stack pointer must be restored
// evidence: the caller left it moved by -16 bytes

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    move_stack_pointer(-16);
    peer(SENT(int32_t, 0));
    if (!FAULTY) move_stack_pointer(16);
}
