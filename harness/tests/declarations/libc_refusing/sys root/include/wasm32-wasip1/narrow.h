#if !defined(__wasm32__)
#error
#endif
_Static_assert(sizeof(void *) == 4, "");
