void bad_shift(signed char by);
void ok_shift(signed char by);
