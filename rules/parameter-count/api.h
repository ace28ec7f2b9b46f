void bad_close(int file, int flags);
void ok_close(int file, int flags);
