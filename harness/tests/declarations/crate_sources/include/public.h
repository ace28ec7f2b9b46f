void ok_derived(void *);

struct codec;
int ok_public(struct codec *);
