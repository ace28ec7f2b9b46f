extern const char bad_version[];
extern const char ok_version[];
void ok_start(void);
