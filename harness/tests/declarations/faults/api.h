/* One fault in each declaration of the bindings. */
#include <stdint.h>
#include <stdlib.h>

/* Scalars. A message names an integer as the header does. */
void bad_float_for_integer(int n);
typedef uint32_t mode;
void bad_typedef(unsigned a, mode b);

/* Structs */
typedef struct { float x, y; } Point;
void bad_field_order(Point point);
struct Tail { long long a; int b; };
void bad_missing_field(struct Tail *tail);
struct Bits { unsigned a : 4, b : 4; int n; };
void bad_setter(struct Bits *bits);

/* What a pointer points to */
void bad_overrun(long long *n);
void bad_short_array(int (*all)[32]);
struct Wide { long long a, b; };
void bad_alignment(struct Wide *wide);
struct Small { int x; };
struct Large { double y, z; };
void bad_wrong_type(struct Large *large);
void bad_unrelated_type(Point *point);
struct Ring { struct Link *next; int value; };
struct Link { struct Ring *next; int value; };
void bad_circle(struct Ring *ring);

/* Enums */
enum Access { ACCESS_READ, ACCESS_WRITE };
void bad_enum_order(enum Access access);
enum Mode { MODE_RGBA, MODE_rgbA };
void bad_variants_that_differ_in_case(enum Mode mode);
enum Status { STATUS_DONE, STATUS_BUSY };
enum Status bad_missing_variant_in_result(void);
void bad_missing_variant_in_target(enum Status *status);
void bad_missing_variant_in_maybe_uninit(enum Status *status);

/* Function pointers */
void bad_callback_result(int (*f)(int));
void bad_function_for_data(Point *point);
extern int (*bad_callback_variable)(long long);

/* Rust defines these. */
int bad_export_name(long long);
struct Cell { int x, y; };
int bad_rust_abi(struct Cell);

/* Constants */
#define ok_BASE 3
#define bad_DERIVED (ok_BASE << 2 | sizeof(int))
#define bad_ALL_BITS (-1LL)
#define bad_SIZE 64
#define bad_NOT_TEXT 0
