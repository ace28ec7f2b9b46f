#include "api.h"
typedef int absent_Scalar[12];
count ok_plain(void) { return 0; }
void ok_headerless(void) {}
