// How clang passes C++ types, against bindgen's output.
#include <stdint.h>

struct Empty {};
struct OnlyEmpty { Empty empty; };
struct EmptyAndFloat { Empty empty; float x; };
struct EmptyBase : Empty { float x; };
struct Overlapped { [[no_unique_address]] Empty empty; float x; };

struct Destroyed { float x; ~Destroyed() {} };
struct Copied { float x; Copied(const Copied &other) : x(other.x) {} };
struct Moved { float x; Moved(Moved &&other) : x(other.x) {} };
struct Uncopyable { float x; Uncopyable(const Uncopyable &) = delete; };
struct HoldsDestroyed { Destroyed inner; };
struct Descriptor { int number; ~Descriptor() {} };
struct Buffer { char *data; int len; ~Buffer() {} };
struct [[clang::trivial_abi]] Relocatable { float x; ~Relocatable() { __builtin_trap(); } };
struct MoveOnly { float x; MoveOnly(const MoveOnly &) = delete; MoveOnly(MoveOnly &&) = default; };
struct Assigned { float x; Assigned &operator=(const Assigned &) { __builtin_trap(); } };

struct Base { int number; char kind; };
struct Derived : Base { char flags; };
class Hidden { int number; char kind; };
struct AfterHidden : Hidden { char flags; };
struct Constructed { Constructed() {} int number; char kind; };
struct AfterConstructed : Constructed { char flags; };
struct Initialised { int number = 1; char kind; };
struct AfterInitialised : Initialised { char flags; };
struct Shadows : Base { double number; };
struct TwoBases : Empty, Base, EmptyAndFloat { short last; };

enum class Mode : uint8_t { Read, Write = 200 };
struct Flags { Mode mode : 8; unsigned rest : 3; };
struct Virtual { virtual void run() = 0; float x; };
struct WithFloat { virtual void run() {} float x; };
struct VtableAlone { virtual void run() {} };
struct SharesBase : virtual Base { int own; };

extern "C" {
Empty bad_empty(Empty);
OnlyEmpty bad_only_empty_field(OnlyEmpty);
EmptyAndFloat ok_empty_field(EmptyAndFloat);
EmptyBase ok_empty_base(EmptyBase);
Overlapped bad_no_unique_address(Overlapped);

Destroyed bad_destructor(Destroyed);
Copied bad_copy_constructor(Copied);
Moved bad_move_constructor(Moved);
Uncopyable bad_deleted_copy(Uncopyable);
HoldsDestroyed bad_member_with_destructor(HoldsDestroyed);
void bad_links_with_wrong_value(Descriptor);
Buffer skipped_by_address_on_both_sides(Buffer);
Relocatable ok_trivial_abi(Relocatable);
MoveOnly ok_defaulted_move(MoveOnly);
Assigned ok_user_assignment(Assigned);

Derived ok_base(Derived);
AfterHidden ok_private_base(AfterHidden);
void bad_base_with_constructor(AfterConstructed *);
void bad_base_with_initialiser(AfterInitialised *);
Shadows ok_shadowed_field(Shadows);
TwoBases ok_several_bases(TwoBases);

int &ok_references(const float &, Base &&);
decltype(nullptr) ok_null(decltype(nullptr));
Mode ok_enum_class(Mode, bool);
void ok_bitfields(Flags *);
typedef void (Base::*Method)();
Method ok_member_function(Method);
int Base::*ok_data_member(int Base::*);
void ok_abstract(Virtual *);
WithFloat skipped_vtable_and_float(WithFloat);
VtableAlone bad_vtable_alone(VtableAlone);
void works_virtual_base(SharesBase *);
void ok_variadic(const char *, ...);
}
