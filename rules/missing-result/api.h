int bad_flush(int file);
int ok_flush(int file);
