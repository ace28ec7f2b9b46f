struct Style { int padding_left, padding_top; };
void odd_apply(struct Style *style);
struct Token { char kind; char pad[3]; int value; };
void ok_apply(struct Token *token);
