#include "internal.h"
#include "part.cpp"
