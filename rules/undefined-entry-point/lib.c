void ok_start(void) {}
