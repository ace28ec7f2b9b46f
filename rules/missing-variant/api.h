enum Status { Done, Busy, Failed };
enum Status bad_poll(void);
enum Status ok_poll(void);
