// Reserves room for the value of a padded result, but not for its padding.
//
// case: #[repr(C)] #[layout(size = 32)] struct Padded(i128); extern "C" { fn f() -> Padded; }
// side: caller
// kind: effect
// rule: the caller must reserve the whole of a value that it points to
// evidence: the 32 bytes of the result

#include "peer.h"

IMPORTED void peer(void *out);

void caller(void) {
    int reserved = FAULTY ? 16 : 32;
    void *out = move_stack_pointer(-reserved);
    peer(out);
    SEEN(__int128, RESULT) = *(__int128 *)out;
    move_stack_pointer(reserved);
}
