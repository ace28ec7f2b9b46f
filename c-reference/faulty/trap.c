// Traps on negative numbers, with its frame open and a stray byte behind it.
//
// case: extern "C" { fn f(a: i32); }
// side: callee
// kind: trap
// rule: wasm trap: wasm `unreachable` instruction executed

#include "peer.h"

void callee(int32_t a) {
    if (FAULTY && a < 0) {
        move_stack_pointer(-24);
        *(volatile char *)8 = 0;
        __builtin_trap();
    }
    SEEN(int32_t, 0) = a;
}
