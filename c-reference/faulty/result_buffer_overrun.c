// Stores a 12-byte result as a whole vector.
//
// case: #[repr(C)] struct Three(f32, f32, f32); extern "C" { fn f() -> Three; }
// side: callee
// kind: effect
// rule: the callee must stay inside the result buffer
// evidence: the buffer has 12 bytes, and the callee wrote at offset 12

#include "peer.h"

void callee(char *out) {
    char lanes[16] = {0};
    __builtin_memcpy(lanes, &SENT(char, RESULT), 12);
    __builtin_memcpy(out, lanes, FAULTY ? 16 : 12);
}
