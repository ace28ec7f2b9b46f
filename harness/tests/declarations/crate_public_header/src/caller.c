void bad_between_objects(int x);
void absent_caller(void) { bad_between_objects(0); }
