int bad_control(int request, ...);
int ok_control(int request, ...);
