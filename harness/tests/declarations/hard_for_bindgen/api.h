/* Valid C on which bindgen panics or that it leaves out. The rest is still checked. */
#define skipped_EURO L'\x20AC'
#define skipped_UNDEFINED (1 / 0)
#define ok_ANSWER 42

void skipped_complex_int(_Complex int z);
struct Holder { _Complex int z; };
void skipped_holder(struct Holder *holder);

int ok_plain(int x);
