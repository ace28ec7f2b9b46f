// A collector that has no roots, for profiles/collector.toml.
static char heap[64], *last;

void gc_free(void *object) {}

__attribute__((export_name("gc_collect"))) void gc_collect(void) {
    if (last) gc_free(last);
}

void *gc_alloc(unsigned size) { return last = last ? last + size : heap; }

__attribute__((export_name("run"))) int run(void) {
    char *lost = gc_alloc(16);
    gc_alloc(16);
    return *lost;
}
