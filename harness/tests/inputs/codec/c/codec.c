#include "codec.h"

struct codec { double a, b; };
count total(struct codec *codec) { return codec->a + codec->b; }
