// Copies a union as its first member, which loses most of the second.
//
// case: #[repr(C)] union Either { small: u8, large: u64 } extern "C" { fn f(a: Either); }
// side: callee
// kind: value
// rule: the wasm signatures match, but the bytes received differ from those sent
// evidence: argument 0: sent 11 12 13 14 15 16 17 18, received 11 a5

#include "peer.h"

typedef union { uint8_t small; uint64_t large; } Either;

void callee(Either a) {
    if (FAULTY) SEEN(Either, 0).small = a.small;
    else SEEN(Either, 0) = a;
}
