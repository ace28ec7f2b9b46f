#include <cstdint>

namespace lib {
template <class T> requires(sizeof(T) > 1) struct Range { T low, high; };

struct Counter {
    explicit Counter(std::int32_t start);
    ~Counter();
    Range<double> range() const;
    std::int32_t count;
};
}

struct Secret;
extern "C" int ok_secret(Secret *);
