struct Size { int width, height; };
void bad_resize(struct Size *size);
