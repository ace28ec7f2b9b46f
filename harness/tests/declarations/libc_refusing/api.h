/* The sysroot is shaped like wasi-libc, and each of its headers refuses other targets in its own way. */
#include <sys/beside.h>
#include <narrow.h>
#include <alarm.h>
#include <port.h>

/* They stand in all the same, and this header sees the real target. */
#if defined __wasi__ || defined __wasip1__ || defined _WASI_EMULATED_ALARM || defined _Static_assert
#error a macro has leaked
#endif
#if defined __wasm32__ && defined __wasm64__
#error the width has leaked
#endif

void ok_own(port_t port, alarm_t alarm, int own);
void bad_own(port_t port, alarm_t alarm, int own);
