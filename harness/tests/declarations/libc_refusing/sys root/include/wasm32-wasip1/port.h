#include <sys/edition.h>
#if defined __wasip1__ && !defined __wasip2__
typedef int port_t;
#else
#error unknown version
#endif
