/* clang passes this as an i64, and rustc passes bindgen's struct by pointer. */
struct Id { unsigned long long value : 40; };
void bad_find(struct Id id);
void ok_find(struct Id *id);
