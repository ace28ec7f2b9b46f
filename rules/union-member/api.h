union Reading { float celsius; int raw; };
void odd_read(union Reading *out);
union Word { float f; int i; };
void ok_read(union Word *out);
