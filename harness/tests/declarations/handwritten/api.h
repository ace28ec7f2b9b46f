#include <stddef.h>

typedef struct { int x; float y; } Point;
typedef struct { int width, height; } Size;
typedef struct { int id; short kind, flags; } Header;
typedef struct { int count, total; } Tally;
typedef struct { long start, end; } Span;
typedef struct { char tag; int itemCount; Point at; unsigned a : 3, b : 5; } Item;
typedef struct Handle Handle;
typedef enum { RED, GREEN, BLUE } Colour;

long bad_long(long value);
int bad_count(int first, int second);
int bad_order(Size size);
int bad_missing(Header header);
int bad_float(Tally tally);
int bad_behind_pointer(const Span *span);
int bad_out(long *out);
int bad_sign(signed char delta);
unsigned char bad_sign_of_result(void);
int bad_callback(void (*each)(long));
int bad_variadic(const char *format, ...);
Colour bad_variant(void);

unsigned ok_sign(unsigned value);
Point ok_renamed(Point point);
Item ok_flattened(Item item);
Handle *ok_handle(Handle *handle, const Point *point, size_t len);
Colour ok_enum(Colour colour);
int ok_linked(void (*each)(void *, long), void *context);
int ok_variadic(const char *format, ...);
void ok_never(int code);

int skipped_only_in_c(void);
int skipped_only_on_windows(void);
