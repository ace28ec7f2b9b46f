/* Checked against Idioms.cs. The prefix of a name gives the right answer:
 *   bad_      an error, for which C# is suggested
 *   hopeless_ an error, for which none is
 *   odd_      a warning
 *   ok_       neither */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct Session Session;
typedef struct {} Empty;
typedef struct { int32_t x, y; } Point;
typedef struct { float x, y, z; } Vec3;
typedef struct { char tag; double value; } Tagged;
typedef struct { int32_t id; char name[12]; int16_t scores[2]; } Player;
typedef struct { uint32_t a; uint16_t b, c; uint8_t d[8]; } Uuid;
typedef struct { int32_t kind; union { int32_t i; double d; }; } Variant;
typedef union { int32_t kind; struct Key { int32_t kind; long code; int32_t repeat; } key; char room[32]; } Event;
typedef struct { unsigned low : 4, high : 4; int32_t rest; } Bits;
typedef struct { int32_t first, secret, last; } Partial;
typedef struct Link { struct Link *next; long value; } Link;
typedef struct { void *user; void (*log)(void *, const char *); } Hooks;
typedef struct { Point corners[2]; Tagged tagged; bool on; } Nested;
typedef struct __attribute__((packed)) { char a; int32_t b; } Tight;
typedef struct { int16_t v; } Short;
typedef struct { char a; __int128 b; } Wide;
typedef union { int32_t i; float f; } Either;
typedef enum { COLOUR_RED, COLOUR_GREEN, COLOUR_BLUE } Colour;
typedef float Lanes __attribute__((vector_size(16)));

int ok_bool_as_int(int on);
bool ok_bool_as_bool(bool on);
uint8_t ok_bool_as_byte(int16_t on);
void *ok_bool_for_null(void);
void ok_out_bool(int *as_int, bool *as_bool);
char ok_ansi_char(char letter);
uint16_t ok_wide_char(uint16_t letter, const uint16_t *text);
Session *ok_handles(Session *a, Session **b, void **c, char ***d, size_t *e);
void ok_opaque_struct(Session *a, Point *b);
void ok_arrays(Vec3 *a, const float *b, const char **c, Point *d, void *e);
void ok_builder(char *buffer, size_t size);
Vec3 ok_vector3(Vec3 a);
Uuid ok_guid(Uuid a, const Uuid *b);
Player ok_inline_fields(Player a, Player *b);
Variant ok_overlap(Variant a, Variant *b);
void ok_bitfields(Bits a, Bits *b);
void ok_unnamed_fields(Partial *a, Partial *b);
Point ok_needless_pack(Point a, Point *b);
Tight ok_packed(Tight a);
Point ok_renamed_fields(Point a);
Short ok_wrapped_short(Short a);
int32_t ok_wrapped_int(int32_t a);
Point ok_result_buffer(int a);
Point ok_generic(Point a);
void ok_list(Link *first);
void ok_hooks(Hooks a, Hooks *b);
void ok_delegate(bool (*visit)(Point, const char *, int), Point (*make)(double));
Colour ok_enum(Colour a, int b);
void ok_lanes_in_memory(Lanes *a);
int64_t ok_wide_enum_off_the_short_cut(uint64_t flags, double a);
Point ok_empty_left_out(Empty a, double b, Empty c, void (*d)(Empty, float));
void ok_overloaded(const void *data, int size);

void bad_overloaded(const void *data, size_t size);
void bad_after_empty(Empty a, float b);
void bad_bool(void *a);
void bad_wide_bool(int64_t a);
void bad_under_aligned(Lanes *a);
void bad_float(float a);
void bad_sign(int8_t a);
void bad_missing_parameter(const char *string, bool out, Tagged params);
void bad_out_bool(bool *a);
void bad_array(const long *a);
void bad_raw_pointer(size_t *a);
void bad_class_by_ref(Point *a);
void bad_class_fields(Player *a);
void bad_struct_as_class(Point a);
void bad_union_as_int(Either a);
void bad_int_as_union(int32_t a);
void bad_pack(Tagged *a);
void bad_no_pack(Tight a);
void bad_field_offset(Variant a);
void bad_union_member(Event *a);
void bad_deep(Link *first);
void bad_nested(Nested *a);
void bad_hook(Hooks *a);
void bad_enum_value(Colour a);
void bad_enum_size(Colour a);
void bad_wchar(const wchar_t *text);
void bad_function_pointer(long (*f)(long, bool));
void bad_delegate(Point (*make)(float));
int bad_hresult(int a);
void bad_wide_field(Wide *a);
void hopeless_vector(Lanes a);
void hopeless_auto(Point a);
void hopeless_variadic_callback(void (*log)(const char *, ...));

void odd_utf16(const char *text);
void odd_swapped(int width, int height);
int64_t odd_wide_enum(int a);

void unseen_by_value(int a);
void unseen_target(Point *a);
