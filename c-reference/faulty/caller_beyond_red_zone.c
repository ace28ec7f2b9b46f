// Has 320 bytes of locals, and moves the stack pointer over them only in the sound version.
//
// case: extern "C" { fn f(a: i32); }
// side: caller
// kind: effect
// rule: a function may use at most 128 bytes below the stack pointer
// evidence: the caller wrote 320 bytes below

#include "peer.h"

IMPORTED void peer(int32_t a);

void caller(void) {
    volatile int32_t *local = (int32_t *)(FAULTY ? stack_pointer() - 320 : move_stack_pointer(-320));
    *local = SENT(int32_t, 0);
    int32_t a = *local;
    if (!FAULTY) move_stack_pointer(320);
    peer(a);
}
