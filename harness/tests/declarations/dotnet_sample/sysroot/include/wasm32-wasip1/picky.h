#ifndef __wasi__
#error WASI only
#endif
