/* wasi-libc lacks these headers, so it cannot stand in, and a sysroot is asked for. */
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
#include <own.h>
#endif

void bad_clock(clock_t x);
