// With its frames the copy has over 127 functions, so their count takes another byte. The calls make the size
// of `all` and the offsets in its location lists do the same.
typedef int (*callback)(int);

#define DEFINE(n) static int add##n(int value) { return value + n; }
#define LIST(n) add##n,
#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define SIXTY(each) TEN(each, 1) TEN(each, 2) TEN(each, 3) TEN(each, 4) TEN(each, 5) TEN(each, 6)

SIXTY(DEFINE)
callback callbacks[] = {SIXTY(LIST)};

__attribute__((always_inline)) static inline int twice(callback function, int value) {
    int once = function(value);
    return function(once) * value;
}

int discarded(callback function) { return twice(function, 1); }

int all(int value) {
    int first = twice(callbacks[value], value);
    int second = twice(callbacks[first], first);
    return twice(callbacks[second], value) + first;
}
