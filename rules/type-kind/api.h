void bad_read(float *out);
void ok_read(float *out);
