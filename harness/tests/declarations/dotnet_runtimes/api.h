/* Mono aligns an `Int128` to 8 bytes, and CoreCLR to 16. */
typedef struct { char a; __int128 b; } Wide;
void bad_wide_field(Wide *wide);
