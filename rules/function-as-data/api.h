void bad_on_exit(void (*hook)(int));
void ok_on_exit(void (*hook)(int));
