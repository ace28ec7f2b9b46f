#include "api.h"
int ok_built(void) { return 0; }
