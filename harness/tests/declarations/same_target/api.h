/* Both sides see the same target, although wasi-libc's headers serve more than one. */
#include <time.h>

#ifdef __wasi__
void ok_by_target(long long x);
#else
void ok_by_target(int x);
#endif
