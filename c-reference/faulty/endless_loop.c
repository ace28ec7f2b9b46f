// Never returns.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: trap
// rule: it does not return

#include "peer.h"

void callee(int32_t a) {
    while (FAULTY) {}
    SEEN(int32_t, 0) = a;
}
