// Spills above its frame for one value alone, where the stack of a later call will lie.
//
// case: extern "C" { fn f(a: i32); }
// side: caller
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: beyond the caller's stack

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    volatile int32_t *frame = (int32_t *)move_stack_pointer(-16);
    int32_t a = SENT(int32_t, 0);
    if (a == INT32_MAX) frame[FAULTY ? 4 : 3] = a;
    peer(a);
    move_stack_pointer(16);
}
