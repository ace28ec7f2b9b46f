int odd_size(int *size);
int ok_size(int *size);
