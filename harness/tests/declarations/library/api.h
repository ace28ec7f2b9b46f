/* What real headers hold. Every function here is safe to call through bindgen. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef struct engine engine;
typedef void *(*alloc_fn)(void *opaque, unsigned items, size_t size);
typedef enum { LOW = -1, HIGH = 7 } level;
enum __attribute__((packed)) small { ONE = 1, MANY = 200 };
typedef struct stream {
    const uint8_t *next;
    unsigned long total;
    struct stream *previous;
    alloc_fn alloc;
    engine *state;
} stream;
typedef struct {
    int type;
    union { double real; struct { short low, high; } in; struct { char a; bool b; }; };
    const level match;
    float grid[2][3];
} event;
typedef struct { uint64_t id; unsigned ready : 1, : 3, type : 9; bool flag : 1; } status;
typedef struct { status history[2][2]; union { status now; int code; }; } journal;
typedef struct { size_t len; int kind; char bytes[]; } text;
typedef struct __attribute__((packed)) { char tag; int value; } wire;
typedef struct __attribute__((aligned(32))) { char tag; } roomy;
typedef struct {} nothing;
typedef int handler(int);

engine *open_engine(const char *name, alloc_fn alloc, bool eager);
int inflate(stream *, int flush);
stream copy_stream(stream from);
level raise_level(level, enum small);
event next_event(const event previous);
journal append(journal, status);
text measure(text *whole, text head);
wire swap(wire, roomy, nothing);
int8_t narrow(uint8_t, int16_t, char, bool);
__int128 wide(unsigned __int128, int64_t, float, long double, float _Complex);
void decay(int row[3], int width, int rows[][width], handler each);
int print(FILE *to, const char *format, ...);
int print_list(const char *format, va_list arguments);
struct timespec later(struct timespec, const struct tm *);
handler through_typedef;
int old_style();
int labelled(int) __asm__("labelled_v2");
int type(int match);
int imported(int) __attribute__((import_module("host"), import_name("other")));
void stop(int) __attribute__((noreturn));
_Noreturn void halt(int);
void (*symbol(void *library, const char *name))(void);
int consume(double), peer_0(char), layouts(void);
int inflate(stream *strm, int flush);

#define inflate(stream) inflate(stream, 0)
#define a0 !
#define callee_0 !
#define wasm_abi_a0 !
#define status !
