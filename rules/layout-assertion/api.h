struct Word { long value; };
void ok_read(struct Word *word);
