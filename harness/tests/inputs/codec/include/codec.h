#ifdef WIDE
typedef long long count;
#else
typedef int count;
#endif

struct codec;
count total(struct codec *codec);
