/* What cannot be checked is listed, and does not fail the run. */
struct hidden;
int skipped_by_value(struct hidden);
static inline int skipped_static(void) { return 1; }
inline int skipped_inline(void) { return 1; }
struct big { char a[2000000]; };
void skipped_big(struct big);
int skipped_old_style(a) short a; { return a; }

int ok_plain(void);
