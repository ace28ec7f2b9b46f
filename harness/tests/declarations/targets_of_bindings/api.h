/* Each of these bindings fails on one target alone. */
#include <stdint.h>

struct Long { char tag; unsigned long value; };
void ok_unsigned_long(struct Long *s);
struct Quad { char tag; long double value; };
void ok_long_double(struct Quad *s);
struct Locked {
#ifdef __wasm_atomics__
    int lock;
#endif
    int value;
};
void ok_by_atomics(struct Locked *s);
struct Handle { int kind, value; };
void ok_by_environment(struct Handle *s);
#define ok_NARROW_LIMIT SIZE_MAX

/* And this on none. */
#define ok_LIMIT SIZE_MAX
