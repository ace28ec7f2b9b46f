/* A header gives one verdict on every target. */
#include <stddef.h>
#include <stdint.h>

typedef struct { uint8_t tag; size_t len; void *data; long sum; } Buffer;
Buffer ok_grow(Buffer buffer, void (*on_move)(Buffer *));
int ok_log_line(const char *format, ...);

/* clang passes a pointer to the union, and on wasm64 that shows in the signature. */
typedef union { unsigned id; int other; } Key;
void bad_take_key(Key key);
