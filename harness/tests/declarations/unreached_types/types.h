/* Types of one name that no function reaches. */
#include <stdint.h>
void ok_set(void *value);
struct bad_Extent { int width, height; };
struct __attribute__((aligned(16))) bad_Block { int words[4]; };
struct bad_Table { int (*open)(const char *path, int mode); };
struct bad_Flags { int level : 5; int rest; };
typedef int bad_Visitor(void *node);
typedef uint8_t bad_Key[32];
struct odd_Grown { int a, b, c; };
struct ok_Head { int version; void *secret; };
struct ok_Storage { int a; long long b; };
typedef int ok_Compare(const void *a, const void *b);
enum ok_Level { LEVEL_QUIET, LEVEL_LOUD, LEVEL_NEWER };
struct absent_Opaque { int a, b; };
typedef struct absent_Incomplete absent_Incomplete;
struct absent_Generic { int a; };

/* The tag and the typedef are two types. */
typedef struct ok_Node { int value, weight; } *ok_Node;

/* A function of the other header reaches this one, and has its finding. */
struct absent_Shared { int first, second; };
