/* Bindings that differ from the header and work. */
typedef struct { float x, y; } Point;

/* What a pointer points to */
void ok_opaque(Point *point);
void ok_bytes(Point *point);
void ok_handle(Point *point);
void ok_viewed_as_array(Point *point);
void ok_wrapped(long long *n);
struct Ctx { double a, b; };
void ok_newtype_of_void(struct Ctx *ctx);
struct Ring { struct Ring *next; int value; };
void ok_circle(struct Ring *ring);

/* Other names, and fields in groups */
void ok_renamed(Point point);
struct Line { float x, y; int n; };
void ok_grouped(struct Line line);

/* Function pointers */
void ok_function_as_void(void (*f)(int));

/* Enums */
enum Access { ACCESS_READ, ACCESS_WRITE };
void ok_without_prefix(enum Access access);
enum Mode { MODE_RGBA, MODE_rgbA };
void ok_variants_that_differ_in_case(enum Mode mode);
enum Status { STATUS_DONE, STATUS_BUSY };
enum Status ok_result_in_maybe_uninit(void);

/* Constants agree in the type that C gives them. */
#define ok_ALL_BITS (-1)
#define ok_TENTH 0.1f

/* Rust defines the first. Its function with the second's name is no definition. */
void ok_exported(void);
long skipped_namesake(void);
