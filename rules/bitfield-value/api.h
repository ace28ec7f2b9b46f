/* bindgen's accessor does not extend the sign. */
struct Step { int delta : 5; int id; };
void bad_step(struct Step *step);
