// A mark-and-sweep collector that never moves an object. `collector.toml` is its profile.
//
// A runtime adds `gc_report_roots`, which may be conservative or precise, since `gc_mark` takes any word.
// Objects hold no references, so the roots alone decide what lives.

#include <stddef.h>
#include <stdint.h>

// A profile cannot hook a function that was inlined or has lost an argument.
#define EXPORT(name) __attribute__((export_name(#name), noinline)) name

enum { HEAP_CELLS = 4096, MAX_SIZE = 8 };

struct cell {
    struct cell *next;
    int is_marked;
    char object[MAX_SIZE];
};

static struct cell heap[HEAP_CELLS];
static struct cell *untouched = heap, *live, *spare;

void gc_report_roots(void);

// Keeps the object that `word` points into, if there is one.
void gc_mark(uintptr_t word) {
    for (struct cell *cell = live; cell; cell = cell->next)
        if (word - (uintptr_t)cell->object < MAX_SIZE) cell->is_marked = 1;
}

void EXPORT(gc_free)(char *object) {
    struct cell *cell = (struct cell *)(object - offsetof(struct cell, object));
    cell->next = spare;
    spare = cell;
}

void EXPORT(gc_collect)(void) {
    gc_report_roots();
    for (struct cell **link = &live, *cell; (cell = *link);) {
        if (cell->is_marked) {
            cell->is_marked = 0;
            link = &cell->next;
        } else {
            *link = cell->next;
            gc_free(cell->object);
        }
    }
}

// Left alone, it collects only when the heap is full, so a lost reference seldom shows.
void *EXPORT(gc_alloc)(size_t size) {
    if (size > MAX_SIZE) __builtin_trap();
    if (!spare && untouched == heap + HEAP_CELLS) {
        gc_collect();
        if (!spare) __builtin_trap();
    }
    struct cell *cell = spare;
    if (cell) spare = cell->next;
    else cell = untouched++;
    *cell = (struct cell){.next = live};
    live = cell;
    return cell->object;
}
