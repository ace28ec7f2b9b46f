/* Every declared name is found, however it is written, and each declaration is whole on its own. */
int ok_first(int a, char *b), *ok_second, (ok_parenthesised)(void);
typedef int t; typedef t fn(t n); fn ok_by_typedef, *ok_pointer;
t (*ok_returns_function(int x))(int y);
struct ok_same { enum { NESTED = 3 } e; int (*m)(int); } ok_same(void);
static inline int skipped_body(void) { int local = '}'; { return local; } } int ok_after_body(void);
__attribute__((deprecated("a;b"))) __builtin_va_list ok_labelled(void) __asm__("label");
__typeof__(ok_first) ok_by_typeof;
_Static_assert(sizeof(int) == 4, ";");;
__extension__ typedef long long wide;
struct __attribute__((packed)) before { char a; wide b; };
struct after { char a; wide b; } __attribute__((packed));
#pragma pack(push, 2)
struct within { char a; wide b; };
#pragma pack(pop)
struct outside { char a; wide b; };
void ok_packed(struct before, struct after, struct within, struct outside);
struct later *ok_declares_tag(void);
void ok_uses_tag(struct later *);
enum { ok_WIDTH = 8 };
struct aligned { _Alignas(ok_WIDTH) char a; char b[NESTED]; };
void ok_aligned(struct aligned *);
__attribute__((noreturn)) void ok_noreturn(struct outside);
