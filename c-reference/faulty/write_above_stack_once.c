// Spills above the stack pointer for one value alone, where the stack of a later call will lie.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: beyond the callee's stack

#include "peer.h"

void callee(int32_t a) {
    if (a == INT32_MAX) ((volatile int32_t *)stack_pointer())[FAULTY ? 0 : -1] = a;
    SEEN(int32_t, 0) = a;
}
