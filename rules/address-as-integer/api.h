void odd_resize(int count);
void ok_resize(int count);
