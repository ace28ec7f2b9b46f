/* Faults and sound declarations that were written apart from the rules, to try them. */
#include <stddef.h>
#include <stdint.h>

/* Fields */
struct Rect { int x, y, w, h; };
void bad_group_order(struct Rect *r);
struct Pos { float x, y; }; struct Sprite { struct Pos at; int layer; };
void bad_flattened_order(struct Sprite *s);
struct Plain { char a; int b; char c; };
void bad_no_repr(struct Plain *p);
struct Loose { char a; int b; };
void bad_packed(struct Loose *p);
struct __attribute__((packed)) Tight { int a; char b; };
void bad_unpacked_tail(struct Tight t);
struct Flags { int on; int level; };
void bad_bool_field(struct Flags *f);
struct Named { char name[16]; int id; };
void bad_inline_as_pointer(struct Named *n);
struct Pointing { struct Pos *at; int id; };
void bad_pointer_as_inline(struct Pointing *p);
struct Paddle { char side; char paddle; int score; };
void odd_field_like_padding(struct Paddle *p);
struct Seats { int taken; float reserved_share; };
void odd_reserved_kind(struct Seats *s);
struct Roomy { int used; int reserved[4]; };
void bad_reserved_left_out(struct Roomy *r);
struct Shifted { int a; int reserved[2]; int b; };
void bad_reserved_short(struct Shifted *s);
struct Margin { float pad_x, pad_y; int n; };
void odd_padding_swapped(struct Margin m);
struct Camel { int itemCount, byteCount; };
void bad_camel_order(struct Camel *c);
struct Prefixed { int st_size, st_mode; };
void odd_prefixed_order(struct Prefixed *p);
struct Slice { const char *text; size_t len; };
void odd_renamed_pointer_and_length(struct Slice *s);
struct Maybe { int value; };
void bad_option_field(struct Maybe *m);
struct Label { const char *text; int id; };
void bad_str_field(struct Label *l);
struct List { int *items; size_t len, cap; };
void bad_vec_as_struct(struct List *l);
struct Grown { int a, b; };
const struct Grown *bad_larger_result(void);
struct Old { int a, b, c; };
void bad_smaller_reference(struct Old *o);
struct Vertex { float x, y, z; };
void odd_larger_elements(const struct Vertex *all, size_t n);
struct Ctx { uint64_t state[8]; int n; };
void bad_small_blob(struct Ctx *c);
struct Hash { uint64_t total; int n; };
void bad_blob_alignment(struct Hash *h);
struct Sum { uint64_t total; int n; };
void bad_byte_blob_alignment(struct Sum *s);
struct Wrapped { short id; };
void bad_wider_only_field(struct Wrapped *w);
struct Tuple { int a; float b; };
void bad_tuple_order(struct Tuple *t);
struct Tail { int n; long long items[]; };
void bad_tail_offset(struct Tail *t);
struct Bits { unsigned a : 1, b : 1; int n; };
void bad_bits_as_bools(struct Bits *b);
struct Words { uint32_t words[8]; };
void bad_only_field_shorter(struct Words *w);
struct Count { int n; };
void bad_field_before_only_field(struct Count *c);
struct Head { int version; long long id; void *secret; };
struct Head *bad_wrong_head(void);

/* Unions, and enums with fields */
union Number { long long i; double d; };
void bad_small_union(union Number *n);
union Either { int i; float f; };
void bad_struct_for_union(union Either *e);
struct Both { int i; float f; };
void bad_union_for_struct(struct Both *b);
struct Cellar { int kind; union { int i; float f; } as; };
void bad_renamed_union(struct Cellar *c);
union Reading { float celsius; int raw; };
void odd_renamed_members(union Reading *r);
struct Input { int kind; union { struct { short x, y; }; int key; }; };
void bad_struct_in_anonymous_union(struct Input *i);
struct Ref { int kind; union { long long *wide; char *text; } u; };
void bad_pointer_in_union(struct Ref *r);
struct Ints { int kind; union { int i; unsigned u; } as; };
void odd_float_for_union(struct Ints *i);
struct Shape { int tag; union { float circle; int sides; }; };
void bad_variant_kind(struct Shape *s);
struct Cmd { int tag; union { struct { int w, h; } resize; int key; } u; };
void bad_variant_order(struct Cmd *c);
struct Msg { int tag; union { struct { int code, mods; } key; double time; } u; };
void bad_variant_lacks_field(struct Msg *m);
struct Val { int tag; union { long small; double real; } u; };
void bad_variant_wider(struct Val *v);
struct Opt { int tag; float value; };
void bad_only_variant(struct Opt *o);
struct Token { int tag; union { int i; float f; } u; };
void odd_renamed_variants(struct Token *t);
union Small { uint8_t tag; struct { uint8_t tag; uint16_t n; } count; struct { uint8_t tag; float x; } scale; };
void bad_primitive_repr_variant(union Small *s);
struct Tagged { enum { TAG_INT, TAG_REAL } tag; union { int i; float f; } u; };
void bad_tag_order(struct Tagged *t);

/* Enums */
enum Wrap { SG_WRAP_REPEAT, SG_WRAP_CLAMP, _SG_WRAP_NUM };
void bad_prefix_not_shared(enum Wrap w);
enum Usage { VK_USAGE_READ_BIT = 1, VK_USAGE_WRITE_BIT = 2 };
void bad_stripped_suffix(enum Usage u);
enum Align { kAlignLeft, kAlignRight };
void bad_camel_prefix(enum Align a);
enum Cull { GFX_CULL_FRONT, GFX_CULL_BACK };
void bad_half_prefix(enum Cull c);
enum Log { APP_LOG_INFO = 1, APP_LOG_WARN };
void bad_starts_at_zero(enum Log l);
enum Topology { GPU_POINTS, GPU_LINES };
void bad_newtype_constants(enum Topology t);
enum Lone { MY_LONE_FIRST = 4, MY_LONE_SECOND };
void bad_one_newtype_constant(enum Lone l);
enum Err { ERR_OK, ERR_IO = -1 };
enum Err bad_negative_value(void);
enum Sort { SORT_FIRST, SORT_LAST };
enum Sort odd_last_left_out(void);
enum High { HIGH_NONE, HIGH_BIT = 0x80000000u };
enum High odd_high_bit_left_out(void);
enum Step { STEP_A, STEP_COUNT, STEP_B };
enum Step bad_real_value_after_count(void);
enum Kind { KIND_A, KIND_B, KIND_C };
void bad_missing_variant_in_callback(void (*f)(enum Kind));

/* Arrays */
void bad_reference_to_first(int fds[2]);
void bad_reference_to_key(const uint8_t key[32]);
void bad_array_of_one(int fds[2]);
void bad_wider_elements(size_t dims[3]);
void bad_element_kind(float rgba[4]);
void bad_short_struct(float xyz[3]);
void bad_struct_of_other_kind(int wh[2]);
void odd_transposed_parameter(float m[3][4]);
void bad_too_few_rows(float m[4][4]);
struct Names { char all[4][16]; int n; };
void odd_transposed_strings(struct Names *n);
const int (*bad_longer_array_result(void))[4];
void bad_element_for_array(int (*row)[4]);
struct Path { char text[256]; int len; };
void bad_array_field_length(struct Path *p);
void bad_slice(const int *all, size_t n);
extern int bad_table[8];
extern float odd_matrix[2][3];

/* What a pointer points to */
void bad_cell_of_byte(int *n);
void bad_optional_byte(size_t *n);
void bad_byte_for_pointer(struct Pos **out);
void bad_boxed_byte(double *n);
void bad_option_target(int *n);
void bad_mutex(int *n);
void bad_rc(const struct Pos *p);
void bad_cstring(const char *s);
void bad_path(const char *s);
void bad_cstr(const char *s);
void odd_reference_to_str(const char *s);
void bad_optional_string(const char *s);
void bad_strings(const char **all);
void bad_strs(const char **all);
void bad_utf16(const wchar_t *s);
void odd_value_for_pointer(const int *n);
void odd_one_level_more(struct Pos *p);
typedef struct db_conn db_conn; typedef struct db_stmt db_stmt;
void ok_conn(db_conn *c);
void ok_stmt(db_stmt *s);
void odd_other_handle(db_stmt *s);
void odd_other_handle_out(db_conn **out);
void odd_handle_for_struct(struct Pos *p);

/* Functions and callbacks */
void odd_numbered_swap(int arg1, int arg2);
void odd_bare_callback_result(void (*f)(void));
void bad_callback_without_user_data(void (*f)(void *));
void bad_closure(void (*f)(int));
void bad_callback_reference(void (*f)(int *out));
void bad_callback_short_array(void (*f)(int (*all)[2]));
void bad_callback_larger_struct(void (*f)(const struct Grown *));
int bad_never_returns(void);
void bad_exported_longer(int wh[2]);

/* Constants, and types that no function reaches */
#define MODE_FAST 2
#define bad_PI 3.141592653589793
typedef uint32_t bad_mode_t;
typedef int (*bad_Hook)(long);
typedef struct { int a; float b; } bad_Settings;
enum bad_Opcode { OP_ADD, OP_SUB };
union bad_Payload { long n; char *text; };

/* Sound: fields */
struct Gap { char tag; char pad[3]; int n; };
struct Gap ok_padding_as_gap(struct Gap g);
struct NoGap { char tag; int n; };
struct NoGap ok_gap_as_padding(struct NoGap g);
struct Spare { int n; void *reserved1, *reserved2; };
void ok_reserved_merged(struct Spare *s);
struct Pads { char a; char pad0[1]; short b; char c; char pad1[3]; int d; };
void works_padding_renumbered(struct Pads p);
struct Line { struct Pos from, to; };
void ok_two_points_flattened(struct Line *l);
struct Area { float x, y, w, h; };
void ok_two_groups(struct Area *a);
struct Texel { float u, v, x, y; };
void ok_group_with_other_names(struct Texel *t);
struct Shared { int count; void *next; };
void ok_atomics(struct Shared *s);
struct Borrowed { const char *text; };
void ok_phantom(struct Borrowed *b);
struct Keyword { int type, ref; };
void ok_keywords(struct Keyword k);
struct PairOfInt { int first, second; };
void ok_generic(struct PairOfInt p);
struct Stream { int version, flags; void *secret[4]; };
struct Stream *works_head(void);
void works_head_passed_back(struct Stream *s);
struct Window { int w, h; double scale; };
void ok_marked_head_out(struct Window **out);
void ok_marked_head(struct Window *w);
struct Info { int id; long long more; };
void works_head_in_callback(void (*f)(const struct Info *));
struct Public { int version; int flags; };
struct Public *works_private_tail(void);
void works_private_tail_back(struct Public *p);
struct Base { int kind; int refs; };
void ok_derived(struct Base *b);
struct Sha { uint32_t h[5]; uint64_t n; };
void ok_roomy_blob(struct Sha *s);
struct Md5 { uint32_t h[4]; int n; };
void ok_uninit_blob(struct Md5 *s);
struct Entry { int len; char name[1]; };
void works_longer_last_field(struct Entry *e);

/* Sound: unions, and enums with fields */
struct Touch { int kind; union { int id; float force; }; };
void ok_one_member_chosen(struct Touch *t);
struct Knob { int kind; union { int steps; float angle; }; };
void ok_one_member_renamed(struct Knob *k);
union Ev { struct { int x, y; } key; struct { float x, y; } motion; };
void ok_member_left_out(union Ev *e);
union Word { int i; float f; };
void ok_members_renamed_and_turned(union Word *w);
union Vec3 { struct { float x, y, z; }; float v[3]; };
void ok_struct_for_union(union Vec3 *v);
typedef struct { int tag; union { struct { float round; }; struct { int w, h; } square; }; } Figure;
void ok_tagged_union(Figure *f);
struct Lit { int tag; union { double d; long long i; const char *s; } u; };
void ok_variants_renamed(const struct Lit *l);
union Op { uint8_t tag; struct { uint8_t push_tag; int push; }; struct { uint8_t tag; short by; } jump; };
void ok_primitive_repr(const union Op *o);

/* Sound: enums */
enum Ready { IO_NOT_READY, IO_GO };
void ok_suffix_by_chance(enum Ready r);
enum Dim { DIM_1D, DIM_2D, DIM_COUNT, DIM_FORCE32 = 0x7fffffff };
void ok_sentinels_not_sent(enum Dim d);
enum Dim works_sentinels(void);
enum Perm { FS_PERM_READ = 1, FS_PERM_WRITE = 2 };
enum Perm ok_flags(enum Perm p);
enum Alias { ALIAS_GREY, ALIAS_GRAY = 0, ALIAS_RED };
enum Alias ok_aliases(void);
enum Two { SRC_ZERO, SRC_ONE, DST_ZERO, DST_ONE };
void ok_half_of_an_enum(enum Two t);
#define LEVEL_LOW 5

/* Sound: arrays and pointers */
void ok_struct_for_array(const float xy[2]);
void ok_longer_buffer(char name[16]);
void ok_flat_matrix(const float m[4][4]);
void ok_first_row(const float m[4][4]);
void ok_rows_of_flat(const float m[16]);
void ok_bytes_as_struct(const uint8_t raw[8]);
typedef uint32_t Field[12]; typedef Field Field2[2];
void ok_nested_limbs(Field2 out);
typedef struct { int size; void *limbs; } Big[1];
void ok_array_of_one(Big n);
void ok_reference_to_char(char *c);
void ok_cell(int *n);
void ok_pinned(struct Pos *p);
typedef struct Text Text;
Text *ok_boxed_string(void);
size_t ok_borrowed_string(const Text *t);
void ok_user_data(void (*f)(void *), void *user);
void ok_cell_as_user_data(void *user);
void ok_handle_as_void(db_conn *c);
void ok_numbered_from_one(int arg0, int arg1, int arg2);
typedef float Lanes __attribute__((vector_size(16)));
void ok_float_lanes(Lanes *all);

/* Sound: names that are only shared */
struct works_Client { int fd; char *host; };
struct absent_Config { int level; };
enum works_Tone { TONE_LOW, TONE_HIGH };
