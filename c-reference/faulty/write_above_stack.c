// Spills above the stack pointer. Its twin is a leaf that spills below, without moving the pointer.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: beyond the callee's stack

#include "peer.h"

void callee(int32_t a) {
    volatile int32_t *slot = (int32_t *)stack_pointer() + (FAULTY ? 0 : -1);
    *slot = a;
    a = *slot;
    SEEN(int32_t, 0) = a;
}
