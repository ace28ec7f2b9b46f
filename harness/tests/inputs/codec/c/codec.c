/* This could not be compiled for wasm. */
#include <linux/futex.h>
#include "codec.h"

struct codec { futex_t lock; double a, b; };
count total(struct codec *codec) { return futex(codec->lock); }
