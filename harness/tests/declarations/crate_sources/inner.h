/* A struct that a private header defines stays opaque. */
struct codec { double a, b; };
int ok_private(struct codec *);
