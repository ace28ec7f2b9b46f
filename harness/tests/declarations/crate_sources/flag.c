#include "api.h"
count ok_by_flag(void) { return 0; }
