// Carries a float in a double, which quietens a signalling NaN.
//
// case: extern "C" { fn f(a: f32); }
// side: callee
// kind: value
// rule: the wasm signatures match, but the bytes received differ from those sent
// evidence: argument 0: sent 11 12 80 7f, received

#include "peer.h"

void callee(float a) {
    volatile double widened = a;
    SEEN(float, 0) = FAULTY ? (float)widened : a;
}
