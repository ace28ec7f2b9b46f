void odd_on_exit(void (*done)(void));
void ok_on_exit(void (*done)(void));
