/* A libc that stands in excuses its own types, and nothing beside them. */
#include <stdint.h>
#include <time.h>

#define bad_LIMIT UINT16_MAX
typedef struct { uint32_t id; struct tm *when; } Event;

void bad_beside(clock_t ticks, uint32_t count);
void bad_own_field(Event *event);
void works_by_value(clock_t ticks);
