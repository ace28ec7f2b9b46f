// It has no header, and a body that does not compile for wasm.
#include <linux/futex.h>

extern "C" int ok_headerless(int x) { return x + FUTEX_WAIT; }
extern "C" long long bad_headerless() { return 0; }
