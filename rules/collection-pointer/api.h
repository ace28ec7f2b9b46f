void odd_send(const void *bytes);
void ok_send(const void *bytes);
