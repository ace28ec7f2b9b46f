struct transcoder { void *inner; };
struct transcoder *works_new(void);
void works_delete(struct transcoder *it);
struct large { double a, b; };
void bad_fill(struct large *out);
