#ifdef WITH_THREADS
void odd_spawn(void);
#endif
void ok_start(void);
