#include <linux/futex.h>

int ok_lock(int *word) { return futex(word); }
