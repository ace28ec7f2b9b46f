/* Checked against Mono.cs, which is built with `-debug:embedded`. A name's prefix gives the right answer on Mono. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int truth_t;
typedef enum { NO, YES } Answer;
typedef uintptr_t handle_t;
typedef struct { int32_t width, height; } Size;
typedef struct { float weight; } Mass;
typedef struct { uint8_t low, high; int16_t gain; } Band;
typedef struct { int32_t tag; union { uint8_t button; int32_t code; }; int32_t serial; } Press;
typedef struct { int32_t tag; union { uint8_t button; int32_t code; }; } Release;
typedef union { int16_t narrow; int64_t wide; } Cell;
typedef struct { Band bands[3]; int32_t count; } Equaliser;
typedef struct { Band bands[4]; } Bank;
typedef struct { uint8_t rows[4][8]; int32_t id; } Glyph;
typedef struct { float rows[2][3]; } Affine;
typedef struct { int32_t id; Size size; } Window;
typedef struct { void *user; void (*on_close)(int); } Events;
typedef struct { bool shown, focused; } State;

void ok_byte_bool_in(truth_t on);
void ok_generated_bool_in(truth_t on);
truth_t odd_byte_bool_result(void);
truth_t odd_generated_bool_result(void);
truth_t ok_wide_bool_result(void);
Answer ok_bool_for_two_answers(void);
Answer ok_short_enum_result(void);
void bad_byte_bool_ref(truth_t *on);
void bad_generated_bool_out(int id, truth_t *on);
void ok_generated_bool_out(bool *on, truth_t *wide);
int odd_generated_narrow_result(void);

void works_short_union(Press *press);
void works_short_last_union(Release release);
void bad_small_union(Cell *cell);

void ok_words_for_structs(Equaliser *equaliser);
void ok_longs_for_structs(Bank *bank);
void ok_words_for_rows(Glyph glyph);
void ok_floats_for_rows(Affine affine);
void ok_words_for_struct_array(const Band *bands);
void bad_short_buffer(Equaliser *equaliser);
void bad_doubles_for_rows(Affine *affine);

void bad_generic(Size size);
void bad_nested_in_generic(int id, Size size);
Size ok_generic_returned(void);
void ok_generic_field(Window window);
void ok_generic_pointer(Size *one, Size *other);
void ok_generic_wrapper(Mass mass);

void bad_managed_callback(void (*on_close)(int));
void bad_managed_field(Events *events);
void ok_managed_user_data(void *user);

void odd_plain_target(void (*on_close)(int));
void odd_lambda(void (*on_close)(int));
void odd_stored_target(void (*on_close)(int));
void odd_target_in_struct(Events *events);
void odd_generated_target(void (*on_close)(int));
void ok_marked(void (*on_close)(int));
void ok_never_given(void (*on_tick)(double));

void odd_ref_for_number(int count);
void odd_out_for_size(size_t size);
void odd_string_for_number(unsigned mode);
void odd_generated_ref_for_number(int count);
void ok_address_for_handle(uintptr_t one, handle_t other);

/* C calls these. */
int ok_exported(const char *text, size_t length, Size *size);
void bad_exported_width(int code);
void bad_exported_target(Size *size);

void odd_wide_text(const char *text);
void odd_generated_wide_text(const char *text);
void ok_generated_text(const char *narrow, const uint16_t *wide);
void ok_tstr(const char *text, const char **field);
void ok_generated_spans(const float *samples, Size *sizes, const void *bytes);
void bad_generated_span(const long *values, int count);
void bad_generated_struct(State *state, bool on);

int odd_two_counts(int id, int *value);
void ok_one_count(const void *data);

void skipped_not_for_browser(int id);
void skipped_only_for_linux(int id);
void skipped_by_outer_type(int id);
void skipped_generated(const char *text, int id);
void bad_back_on_browser(int id);
void bad_not_for_windows(int id);
