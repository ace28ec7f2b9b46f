struct Stream { int flags; void *buffer; };
struct Stream *odd_open(void);
struct Window { int width; void *surface; };
struct Window *ok_open(void);
