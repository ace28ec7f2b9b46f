#include <stddef.h>
void bad_print(const wchar_t *text);
void ok_print(const wchar_t *text);
