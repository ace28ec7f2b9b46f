// Takes the high half of a 128-bit integer first.
//
// case: extern "C" { fn f(a: i128); }
// side: callee
// kind: value
// rule: the wasm signatures match, but the bytes received differ from those sent
// evidence: argument 0: sent 11 12 13 14 15 16 17 18 19 1a 1b 1c 1d 1e 1f 20, received 19 1a

#include "peer.h"

void callee(uint64_t first, uint64_t second) {
    uint64_t low = FAULTY ? second : first, high = FAULTY ? first : second;
    SEEN(unsigned __int128, 0) = (unsigned __int128)high << 64 | low;
}
