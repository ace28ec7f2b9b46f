struct Header { int length; char tag; };
struct Header bad_header(void);
