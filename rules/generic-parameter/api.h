struct Point { int x, y; };
void bad_move(struct Point point);
void ok_move(struct Point point);
