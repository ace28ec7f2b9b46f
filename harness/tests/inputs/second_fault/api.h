// Each function has one fault in before.rs, and a second of the same kind in after.rs.
struct Span { long long start; int len; };
struct Pair { long long left; int right; };
struct Ops { void (*read)(float); void (*write)(float); };
enum Status { Done, Busy, Failed };
enum Mode { Read, Write, Create, Append };

void copy(struct Span *from, struct Span *to);
void join(struct Pair first, struct Pair second);
void watch(void (*on_start)(long long), void (*on_end)(long long));
void install(struct Ops *ops);
enum Status poll_status(void);
void set_mode(enum Mode mode);
void place(int width, int height, int x, int y);
