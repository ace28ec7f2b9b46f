#ifndef __wasi__
#error this needs WASI
#endif
void ok_start(void);
