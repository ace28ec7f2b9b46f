// It does not compile for wasm, and shares a name with a public field.
struct length { futex_t lock; };
