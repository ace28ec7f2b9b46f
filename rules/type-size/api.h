void bad_seek(long offset);
void ok_seek(long offset);
