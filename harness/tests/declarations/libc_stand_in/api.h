/* The bindings are right for Emscripten's libc. Where wasi-libc stands in for it, a difference is only a warning. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <time.h>

#define works_CREATE O_CREAT
#define ok_LIMIT UINT16_MAX
typedef struct { char tag; clock_t start; int laps; } Timer;
typedef struct { uint32_t id; struct tm *when; } Event;

void works_by_value(clock_t ticks);
void works_by_pointer(struct tm *time);
void works_in_struct(Timer *timer);
void works_beside(clock_t ticks, uint32_t count);
void works_own_field(Event *event);
