// Keeps a local below its frame without moving the stack pointer, one byte further down than is allowed.
//
// case: extern "C" { fn f(a: i8); }
// side: callee
// kind: effect
// rule: a function may use at most 128 bytes below the stack pointer
// evidence: the callee wrote 129 bytes below

#include "peer.h"

void callee(int8_t a) {
    volatile char *local = move_stack_pointer(-320) - (FAULTY ? 129 : 128);
    *local = a;
    SEEN(int8_t, 0) = *local;
    move_stack_pointer(320);
}
