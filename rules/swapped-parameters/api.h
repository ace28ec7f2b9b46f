void odd_resize(int width, int height);
void ok_resize(int width, int height);
