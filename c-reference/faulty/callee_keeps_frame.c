// Returns without releasing its frame.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: effect
// rule: the stack pointer must be restored
// evidence: the callee left it moved by -32 bytes

#include "peer.h"

void callee(int32_t a) {
    move_stack_pointer(-32);
    if (!FAULTY) move_stack_pointer(32);
    SEEN(int32_t, 0) = a;
}
