#if defined NDEBUG && defined __EMSCRIPTEN__
typedef long long count;
#else
typedef int count;
#endif
