// Frames in linear memory, which are scanned conservatively.

enum { STACK_WORDS = 256 };

static uintptr_t stack[STACK_WORDS], *top = stack;

// The frame starts empty, as a stale word would hide a missing pin.
uintptr_t *EXPORT(enter)(size_t words) {
    uintptr_t *frame = top;
    if (words > stack + STACK_WORDS - top) __builtin_trap();
    while (words--) *top++ = 0;
    return frame;
}

void EXPORT(leave)(uintptr_t *frame) { top = frame; }

void gc_report_roots(void) {
    for (uintptr_t *word = stack; word < top; word++) gc_mark(*word);
}
