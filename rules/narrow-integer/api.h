void odd_listen(int port);
void ok_listen(int port);
