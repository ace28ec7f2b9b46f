/* `clock_t` has 64 bits in wasi-libc, and 32 in Emscripten's libc. */
#include <time.h>
void odd_elapsed(clock_t *ticks);
