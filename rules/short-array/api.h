void bad_fill(int words[8]);
void ok_fill(int words[8]);
