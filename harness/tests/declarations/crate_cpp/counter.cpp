#include <vector>
#include "counter.h"
#include "flag.h"

struct Secret { std::vector<int> items; };

lib::Counter::Counter(std::int32_t start) : count(start) {}
lib::Counter::~Counter() {}
lib::Range<double> lib::Counter::range() const { return {0, 1}; }
int ok_secret(Secret *it) { return it->items.size(); }
void ok_flag(Flag *) {}
void bad_flag(Flag *) {}
