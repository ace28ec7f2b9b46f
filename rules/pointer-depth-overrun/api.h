struct Point { double x, y; };
void bad_origin(struct Point *out);
void ok_origin(struct Point *out);
