int ok_built(void);

/* A function that the build leaves out is checked, unless it needs a libc that is not there. */
#ifndef SOLO
#include <sys/types.h>
off_t works_tell(void);
long long bad_size(void);
#endif
