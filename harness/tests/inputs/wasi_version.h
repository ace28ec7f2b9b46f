/* Whichever libc stands in, the header sees the version of WASI that was asked for. */
#include <port.h>

#if !defined __wasi__ || defined __wasip1__ != defined __wasm_atomics__
#error only the target with threads is wasip1
#endif

void f(port_t port);
