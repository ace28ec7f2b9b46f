#define bad_WORD sizeof(long)
#define ok_WORD sizeof(long)
