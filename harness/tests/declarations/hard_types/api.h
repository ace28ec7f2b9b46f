/* Faults and sound declarations with the types of Rust's library, written apart from the rules. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <wasm_simd128.h>

struct Vec2 { float x, y; };
struct Colour { uint8_t r, g, b, a; };
struct Buffer { uint8_t *data; size_t len; };

struct Glyph { struct Vec2 corners[2]; int id; };
void bad_array_of_other_structs(struct Glyph *g);
void bad_channel_order(struct Colour *c);
struct Timer { long long due; };
void bad_duration(const struct Timer *t);
struct Hooks { void *(*alloc)(size_t); void (*release)(void *); };
void bad_hooks_order(const struct Hooks *h);
struct Vtable { int (*calls[2])(int); };
void bad_array_of_callbacks(struct Vtable *v);
struct Linked { struct Linked *next; double weight; };
void bad_boxed_next(struct Linked *l);
struct Owned { struct Buffer inner; int id; };
void bad_boxed_slice_field(struct Owned *o);
struct Counter { long long hits; };
void bad_narrow_atomic(struct Counter *c);
struct Spared { int spare_tyres; int wheels; };
void odd_spare_is_a_float(struct Spared *s);
struct Unused { int used_bytes; int unused_bytes; };
void odd_unused_is_data(struct Unused *u);
struct Packet { uint16_t kind; uint8_t body[]; };
void bad_wide_header(struct Packet *p);
union Bits64 { double real; struct { uint32_t low, high; } words; };
void bad_words_order(union Bits64 *b);
struct Nested { int kind; union { struct { int kind2; union { float f; short s; } deep; } a; int b; } u; };
void bad_deep_union(struct Nested *n);
struct Outcome { uint8_t tag; union { int value; int code; } u; };
void bad_tag_width(struct Outcome *o);
enum Key { KEY_A = 65, KEY_B, KEY_ESCAPE = 256 };
void bad_gap_not_kept(enum Key k);
enum Channel { CHANNEL_NUM_LEFT, CHANNEL_NUM_RIGHT };
enum Channel odd_num_in_every_name(void);
enum Access { FILE_ACCESS_READ = 1, FILE_ACCESS_WRITE = 2, FILE_ACCESS_APPEND = 8 };
void bad_flag_bit(enum Access a);
enum Shade { SHADE_FLAT, SHADE_SMOOTH };
void bad_enum_out_lacks_variant(enum Shade *out);
void bad_byte_enum_target(enum Shade *out);
typedef float Matrix[16];
void bad_three_by_three(const Matrix m);
void bad_static_length(const uint8_t nonce[static 24]);
void bad_array_of_pointers(const char *names[3]);
void bad_uninit_too_short(uint32_t state[8]);
void bad_optional_array(double out[3]);
void bad_structs_too_few(struct Vec2 quad[4]);
void bad_bool_out(int *found);
void bad_nonnull_short(long long *total);
void bad_once_cell(int *n);
void bad_hash_map(const char *b);
void bad_vec_for_bytes(const uint8_t *bytes);
void bad_cow(const char *text);
void bad_arc_mutex(struct Vec2 *v);
void bad_tuple_target(struct Vec2 *v);
void odd_reference_for_value(int n);
void bad_vector_as_array(v128_t v);
struct Font; struct Image;
struct Font *ok_load_font(void);
struct Image *ok_load_image(void);
void odd_handle_in_callback(void (*f)(struct Image *));
struct Scene { struct Font *font; struct Image *image; };
void odd_handles_in_fields(struct Scene *s);
struct Exit { void (*run)(void); };
void odd_bare_callback_field(struct Exit *e);
extern const char *const bad_names[4];
extern struct Vec2 bad_origin;
#define RED 1

void ok_colour_as_integer(struct Colour *c);
void ok_colours_as_bytes(const struct Colour all[4]);
void ok_points_as_floats(const struct Vec2 quad[4]);
void ok_uninit_array(uint32_t state[8]);
void ok_nonnull_elements(uint32_t state[8]);
void ok_transparent_key(const uint8_t key[32]);
void ok_unsafe_cell(int *n);
void ok_manually_dropped(struct Vec2 *v);
void ok_wrapping(uint32_t *n);
void ok_nonzero(uint32_t id);
void ok_optional_nonzero(uint32_t *id);
void ok_byte_reference_for_void(const void *p);
void ok_pointer_as_usize(const size_t *p);
void ok_vector_as_lanes(const v128_t *v);
struct Lanes { v128_t low, high; };
void ok_vectors_in_struct(struct Lanes *l);
struct Map;
struct Map *ok_new_map(void);
void ok_free_map(struct Map *m);
void ok_file_as_void(FILE *f);
void ok_file_opaque(FILE *f);
struct Renamed { int w, h; };
void ok_longer_names(struct Renamed *r);
struct Hungarian { int nWidth, nHeight; };
void ok_without_hungarian(struct Hungarian *h);
typedef uint8_t Mood;
Mood ok_enum_for_typedef(void);
enum Side { SIDE_LEFT, SIDE_RIGHT };
enum Side ok_newtype_with_extras(void);
struct Generic { void *items; int n; };
void ok_typed_items(struct Generic *g);
union Addr { uint8_t bytes[16]; uint32_t words[4]; };
void ok_union_as_words(union Addr *a);
union Slot { void *pointer; int index; };
void ok_union_as_integer(union Slot *s);

struct TagLast { union { int count; unsigned mask; } as; int kind; };
void bad_tag_after_union(struct TagLast *t);
void odd_rusts_char(const char *text);
void ok_rusts_char_for_wide(const wchar_t *text);
void odd_callback_and_user_data(void (*f)(void *), void *user);
static const char *const bad_GREETING = "hello", *const ok_GREETING = "hello";
struct Engine; struct EngineBox { struct Engine *inner; };
struct Loader { int (*load)(int); };
void ok_opaque_struct_of_one_pointer(struct EngineBox *box, const struct Loader *loader);
/* The callback at fault is not called by the name of another of its type. */
typedef void (*OnClose)(short);
void ok_named_callback(OnClose f);
void bad_unnamed_callback(void (*f)(short));
struct Plugin { int version; int (*(*find)(const char *))(int); };
void bad_callback_of_callback(struct Plugin *p);
