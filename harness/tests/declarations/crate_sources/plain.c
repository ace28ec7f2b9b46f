#include "api.h"
count ok_plain(void) { return 0; }
