/* A header gives one verdict on every target. */
#include <stddef.h>
#include <stdint.h>

typedef struct { uint8_t tag; size_t len; void *data; long sum; } Buffer;
Buffer ok_grow(Buffer buffer, void (*on_move)(Buffer *));
int ok_log_line(const char *format, ...);

/* clang passes a pointer to the union, and on wasm64 that shows in the signature. */
typedef union { unsigned id; int other; } Key;
void bad_take_key(Key key);

/* Where the installed wasi-libc stands in, it also has the headers that it refuses on WASI. */
#ifdef __wasi__
typedef int sig_atomic_t;
#else
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#endif
#include <stdio.h>
int ok_dump(FILE *file, sig_atomic_t stop, size_t len);
