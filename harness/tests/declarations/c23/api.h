/* Types and syntax of C23. */
#include <stddef.h>

nullptr_t ok_null(nullptr_t none, int after);
struct Slot { nullptr_t none; int value; };
void ok_slot(struct Slot *slot);
void bad_null_as_wide(nullptr_t none);

constexpr int bad_LIMIT = 1'000;
enum [[deprecated("use ints; {not} this")]] Small : unsigned char { ok_SMALL = 200 };
[[deprecated("a; b"), nodiscard]] enum Small ok_small(enum Small small);
[[clang::import_module("host"), clang::import_name("tick")]] void bad_tick(long long count);
void ok_complex_int(_Complex int z);
