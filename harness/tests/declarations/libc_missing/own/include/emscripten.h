typedef int clock_t;
