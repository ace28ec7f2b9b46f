void odd_print(const char *text);
void ok_print(const char *text);
