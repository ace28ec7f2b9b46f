// Takes a 64-bit integer as a 32-bit one.
//
// case: extern "C" { fn f(a: i64); }
// side: callee
// kind: signature
// rule: the compilers lower the parameters or the result to different wasm types
// evidence: exports (i32) -> ()

#include "peer.h"

#if FAULTY
void callee(int32_t a) { SEEN(int64_t, 0) = a; }
#else
void callee(int64_t a) { SEEN(int64_t, 0) = a; }
#endif
