void bad_greet(const char *name);
void ok_greet(const char *name);
