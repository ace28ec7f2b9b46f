struct Stat { int st_size, st_mode; };
void odd_stat(struct Stat *out);
struct Time { int tv_sec, tv_usec; };
void ok_time(struct Time *out);
