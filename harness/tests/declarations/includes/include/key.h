typedef union { unsigned id; void *handle; } Key;
#ifdef KEYS
Key bad_give(void);
#endif
