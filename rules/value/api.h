union Word { int whole; float real; };
void bad_set(union Word word);
