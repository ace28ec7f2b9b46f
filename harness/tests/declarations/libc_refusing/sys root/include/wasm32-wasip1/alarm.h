#ifndef _WASI_EMULATED_ALARM
#error
#else
typedef int alarm_t;
#endif
