__attribute__((weak)) void odd_hook(int code);
void run(void) { if (odd_hook) odd_hook(1); }
