// Has a wrapper of a 16-aligned scalar returned at a multiple of 8.
//
// case: #[repr(C)] struct Wide(i128); extern "C" { fn f() -> Wide; }
// side: caller
// kind: effect
// rule: a value passed by pointer must be aligned for its type
// evidence: the result lies 8 bytes past a multiple of its alignment, 16

#include "peer.h"

IMPORTED void peer(void *result);

void caller(void) {
    char *buffer = move_stack_pointer(-32) + (FAULTY ? 8 : 16);
    peer(buffer);
    __builtin_memcpy(&SEEN(__int128, RESULT), buffer, sizeof(__int128));
    move_stack_pointer(32);
}
