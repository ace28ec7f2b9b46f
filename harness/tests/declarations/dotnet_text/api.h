#include <stdint.h>

typedef struct { char name[16]; int id; } Player;
typedef struct { int id; char name[16]; } Team;
typedef struct { int16_t x, y; } Point;

void odd_pointer(const char *text);
const char *ok_pointer_to_cast(const char **text);
void odd_array(const char *text);
void odd_span(const char *text);
void odd_first_char(const char *text);
void odd_out_string(char **text);
void odd_strings(const char **texts);
void ok_utf16(const uint16_t *pointer, const uint16_t *span, uint16_t **text, const uint16_t **texts, const void *any);
void ok_utf8_by_attribute(const char **texts, char **text);
void odd_out_for_buffer(char *buffer);
void odd_ref_for_array(int *values);
void bad_wide_name(Player *player);
void bad_long_name(Player *player);
void works_long_last_name(Team *team);
void bad_marshaller(Point *point);
