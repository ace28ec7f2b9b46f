unsigned char odd_is_ready(void);
_Bool ok_is_ready(void);
