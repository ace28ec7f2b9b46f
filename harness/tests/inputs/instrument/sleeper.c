// Sleeps in a call of its own slot, of one that the host replaces, and of one that the host adds.
#include <emscripten.h>
#include <stdio.h>

typedef int (*step)(int);

static int later(int value) {
    emscripten_sleep(1);
    return value + 1;
}

static void other(void) {}

EM_JS(step, install, (step callee, void *slot), {
    slot ||= wasmTable.grow(1);
    wasmTable.set(slot, wasmTable.get(callee));
    return slot;
});

void run(void) {
    volatile step steps[] = {later, install(later, other), install(later, 0)};
    for (int value = 41, n = 0; n < 3; n++)
        printf("%d\n", value = steps[n](value));
}
