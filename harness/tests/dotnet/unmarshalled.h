/* Checked against Unmarshalled.cs, with the prefixes of idioms.h. */
typedef struct { _Bool a, b; unsigned short c; } Flags;

_Bool ok_flags(Flags flags, int on, unsigned short letter);
int ok_text(const char *text, int *length);
long bad_count(const char *text);
void bad_reference(const char *text);
