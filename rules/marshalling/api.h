struct Point { int x, y; };
void bad_move(struct Point point);
