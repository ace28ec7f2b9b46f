struct codec;
int ok_public(struct codec *);
