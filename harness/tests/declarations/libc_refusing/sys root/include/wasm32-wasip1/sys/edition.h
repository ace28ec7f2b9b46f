#pragma once
#ifndef __wasi__
#error WASI only
#endif
#define __wasip1__
