void ok_open(void) {}
#ifdef WITH_SESSIONS
void session_start(void) {}
void session_end(void) {}
#endif
