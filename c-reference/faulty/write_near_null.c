// Stores to a field through a null pointer.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: near address 0, at address 0x8

#include "peer.h"

void callee(int32_t a) {
    if (FAULTY) *(volatile int32_t *)8 = a;
    SEEN(int32_t, 0) = a;
}
