// One method, as a compiler would leave it. The numbers are offsets in its code.
//
//     kept = new Box(42);
//     try {
//         try {
//   4         if (!throws_from_finally) throw;
//   8         try {} finally {
//  24             try {} finally {
//  30                 throw;
//             }   }
//         } finally { log(2); }
//     } catch when (log(1), scratch = new Box(0), true) { log(3); return log * 100 + kept.value; }

enum { KEPT = 8, SCRATCH = 12 };
#define SLOT(frame, offset) (*(int **)((frame)->base + (offset)))

static int steps;

static int log_step(int step) { return steps = steps * 10 + step; }

static int *new_box(int value) {
    int *box = gc_alloc(sizeof *box);
    *box = value;
    return box;
}

static int inner_finally(struct frame *frame) {
    frame->offset = 30;
    return throw();
}

static int outer_finally(struct frame *frame) {
    frame->offset = 24;
    return call_funclet(inner_finally, HANDLER, frame);
}

static int filter(struct frame *frame) {
    log_step(1);
    SLOT(frame, SCRATCH) = new_box(0);
    return 1;
}

static int logging_finally(struct frame *frame) { return log_step(2); }

int EXPORT(catch_handler)(struct frame *frame) { return log_step(3) * 100 + *SLOT(frame, KEPT); }

// The blob comes as two arguments, so that one module serves every test.
int EXPORT(run)(int is_new_rule, int is_interpreted, int throws_from_finally, uint64_t low, uint64_t high) {
    static const struct clause clauses[] = {{4, 12, NULL, logging_finally}, {4, 16, filter, catch_handler}, {0}};
    const uint64_t blob[] = {low, high};
    const struct method method = {(const uint8_t *)blob, !is_new_rule || is_interpreted, clauses};
    uintptr_t slots[4] = {0};
    struct frame frame = {NULL, &method, (char *)slots, BODY};
    top = &frame;
    SLOT(&frame, KEPT) = new_box(42);
    frame.offset = throws_from_finally ? 8 : 4;
    return throws_from_finally ? call_funclet(outer_finally, HANDLER, &frame) : throw();
}
