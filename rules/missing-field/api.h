struct Options { char level, flags; int size; };
void bad_open(struct Options *options);
