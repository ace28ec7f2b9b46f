/* No error is among these, so the run fails only with --deny-warnings. */
void odd_swapped(int width, int height);
void ok_other_names(int width, int height);
void odd_vec(const void *all);
typedef struct { float x, y; } Point;
void odd_pointer_level(Point **point);

/* C has no symbol for these. */
static const int odd_STATIC = 3;
#define odd_macro(n) ((n) + 1)
#ifdef NARROW
#else
# if defined(EXTRA) /* why */
/* odd_switched_off(1) */
int odd_switched_off(int);
# endif
#endif

/* Rust defines these. */
int odd_not_exported(int);
void ok_exported(void);

/* Rust asserts the size that this has on a 64-bit host. */
struct Word { long a; };
void ok_asserted(struct Word *);
