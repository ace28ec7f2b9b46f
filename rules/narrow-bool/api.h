int odd_is_open(void);
int ok_is_open(void);
