// It has no header, and a body that does not compile for wasm.
#include <linux/futex.h>
#include <vector>

namespace own { template <class T> struct vector { T *items; int len; }; }
extern "C" void ok_namesake_of_std(own::vector<int> *) {}

extern "C" int ok_headerless(int x) { return x + FUTEX_WAIT; }
extern "C" long long bad_headerless() { return 0; }
