void odd_watch(void (*notify)(int));
void ok_watch(void (*notify)(int));
