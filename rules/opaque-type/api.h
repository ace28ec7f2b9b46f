struct Reader;
struct Writer;
void odd_flush(struct Writer *writer);
void ok_flush(struct Writer *writer);
