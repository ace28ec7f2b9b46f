/* clang passes this as an integer, which rustc takes for the address of bindgen's struct. */
struct Port { unsigned number : 12; };
unsigned bad_listen(struct Port port);
