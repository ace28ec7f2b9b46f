struct Db;
void odd_open(struct Db **out);
void ok_open(struct Db **out);
