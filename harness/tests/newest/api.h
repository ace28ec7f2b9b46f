// For ci/check-newest. Some of these headers refuse every target but WASI.
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>

typedef struct { float x, y; } point;
typedef int (*visitor)(point at, void *context);

point midpoint(point a, point b);
int walk(const point *points, size_t count, visitor visit, void *context);
int save(FILE *file, const point *at);
int64_t send_all(int socket, const void *bytes, socklen_t length);
