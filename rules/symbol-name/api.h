void odd_open(void) __asm__("open_v2");
void ok_start(void);
