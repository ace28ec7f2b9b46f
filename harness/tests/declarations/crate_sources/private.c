#include "public.h"
#include "inner.h"
