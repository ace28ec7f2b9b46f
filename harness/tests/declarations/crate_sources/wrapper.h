float bad_in_cpp(void);
