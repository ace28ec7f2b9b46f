// What a faulty peer is written with. A peer replaces one side of one generated probe, and is built
// twice: with FAULTY as 1 it must be caught, and with FAULTY as 0 it must pass.
//
// Its opening comment says what is expected of it:
//
//   case      a case file on one line, which declares the one function `f`
//   side      `caller` or `callee`, the function that the peer defines
//   kind      the kind of the finding
//   rule      the cause that the finding gives
//   evidence  part of one of its notes (optional)

#include <stdint.h>

// The test defines SENT_n, SEEN_n and KEPT_n as addresses, where n is a parameter's index or RESULT.
// The side that gives a value reads it from SENT, and the side that gets it writes it to SEEN. After
// the call, a caller writes its own variable for an aggregate to KEPT.
#define SENT(type, n) (*(type *)SENT_##n)
#define SEEN(type, n) (*(type *)SEEN_##n)
#define KEPT(type, n) (*(type *)KEPT_##n)

// The names of a module's first probe.
#define caller __attribute__((export_name("caller_0"))) written_caller
#define callee __attribute__((export_name("callee_0"))) written_callee
#define peer peer_0
#define IMPORTED __attribute__((import_module("peer"), import_name("peer_0")))

__asm__(".globaltype __stack_pointer, i32");

static inline __attribute__((always_inline)) char *stack_pointer(void) {
    char *pointer;
    __asm__ volatile("global.get __stack_pointer\n local.set %0" : "=r"(pointer));
    return pointer;
}

// Returns the new value. Peers are built optimised, so one that calls this has no frame of its own.
static inline __attribute__((always_inline)) char *move_stack_pointer(int bytes) {
    char *pointer = stack_pointer() + bytes;
    __asm__ volatile("local.get %0\n global.set __stack_pointer" : : "r"(pointer) : "memory");
    return pointer;
}
