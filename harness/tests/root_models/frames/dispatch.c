// The stack walk and two-pass dispatch. A throw returns, and so does each function whose frame it unwound.

struct frame;
typedef int funclet(struct frame *);

// One without a filter is a finally. The innermost comes first, and one without a handler ends the list.
struct clause {
    uint32_t start, end;
    funclet *filter, *handler;
};

struct method {
    const uint8_t *gc_info;
    int has_ranges;
    const struct clause *clauses;
};

enum role { BODY, HANDLER, FILTER };

struct frame {
    struct frame *caller;
    const struct method *method;
    // Of the method's slots, which its funclets share.
    char *base;
    enum role role;
    // In the method's code, which takes in its funclets.
    uint32_t offset;
    int is_aborted;
};

static struct frame *top;

void gc_report_roots(void) {
    char *reported = NULL;
    for (struct frame *frame = top; frame; frame = frame->caller) {
        // A filter runs above the frames that threw, and leaves the slots to them.
        if (frame->role == FILTER || frame->base == reported) continue;
        const struct method *method = frame->method;
        report_slots(method->gc_info, method->has_ranges, frame->base, frame->offset, frame->is_aborted);
        // The parents of a funclet are skipped, whether or not it reported anything.
        reported = frame->base;
    }
}

static int call_funclet(funclet *code, enum role role, const struct frame *parent) {
    struct frame frame = {top, parent->method, parent->base, role};
    top = &frame;
    int result = code(&frame);
    if (top == &frame) top = frame.caller;
    return result;
}

static int covers(const struct clause *clause, const struct frame *frame) {
    return clause->start <= frame->offset && frame->offset < clause->end;
}

// The second pass pops frames and runs their finally handlers, as far as the catch.
static int unwind(const struct frame *target, const struct clause *catch) {
    for (;; top = top->caller) {
        for (const struct clause *clause = top->method->clauses; clause->handler; clause++) {
            if (top == target && clause == catch) return call_funclet(clause->handler, HANDLER, top);
            if (!clause->filter && covers(clause, top)) call_funclet(clause->handler, HANDLER, top);
        }
    }
}

// The first pass asks the filters, with every frame still in place. Returns what the catch returns.
static int throw(void) {
    top->is_aborted = top->role != BODY;
    for (struct frame *frame = top; frame; frame = frame->caller)
        for (const struct clause *clause = frame->method->clauses; clause->handler; clause++)
            if (clause->filter && covers(clause, frame) && call_funclet(clause->filter, FILTER, frame))
                return unwind(frame, clause);
    __builtin_trap();
}
