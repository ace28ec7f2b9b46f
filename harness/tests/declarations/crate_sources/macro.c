#define WIDE
#include "api.h"
count ok_by_macro(void) { return 0; }
