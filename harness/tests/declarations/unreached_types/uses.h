#include "types.h"
void bad_through_another_header(struct absent_Shared *shared);
