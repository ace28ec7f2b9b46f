/* The `std` that is built for a target without one has no files. */
void close_all(void);
