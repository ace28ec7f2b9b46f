#include <stdio.h>
struct odd_Client { int socket; char *host; };
struct ok_Options { int level; };
