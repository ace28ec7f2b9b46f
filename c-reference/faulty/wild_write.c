// Clears the whole memory.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: effect
// rule: nothing may change but the outputs and the callee's stack
// evidence: a byte changed

#include "peer.h"

void callee(int32_t a) {
    if (FAULTY) __builtin_memset((char *)1, 0, __builtin_wasm_memory_size(0) * 65536 - 1);
    SEEN(int32_t, 0) = a;
}
