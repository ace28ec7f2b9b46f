// Each setting of the manifest is needed for the crate to pass.
#include <count.h>

count total(void);
long long excused(void);
void resize(int width, int height);
