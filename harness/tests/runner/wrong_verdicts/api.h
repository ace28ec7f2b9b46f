/* Every prefix here is wrong. faults.txt has what the runner must say. */
void absent_passes(int n);
void bad_passes(int n);
void bad_warns(int width, int height);
void odd_passes(int n);
void works_fails(long long n);
void ok_fails(long long n);
void ok_warns(int width, int height);
void ok_unused(int n);
void skipped_passes(int n);
void unprefixed(long long n);

#define ok_UNMATCHED 1
#define works_UNMATCHED 1
#define skipped_UNMATCHED 1
