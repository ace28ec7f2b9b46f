void odd_tick(void);
void ok_tick(void);
