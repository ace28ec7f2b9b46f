enum Mode { Read = 1, Write = 2 };
void bad_open(enum Mode mode);
