/* A bitfield counts however deep it lies. */
typedef struct { int pad; int type : 5; } Step;
typedef struct { int pad; union { Step steps[2][2]; char c; }; } Deep;
void bad_deep(Deep);

/* A wrong layout counts behind pointers. */
typedef struct __attribute__((packed, aligned(8))) { int tag; long long stamp; } Record;
typedef struct Node { struct Node *next; Record *record; } Node;
void bad_far(Node **);

/* bindgen's `Tight` does not compile, which costs only the functions that need it. */
typedef struct __attribute__((aligned(16))) { int a; } Roomy;
typedef struct __attribute__((packed)) { char c; Roomy roomy; } Tight;
void bad_tight(Tight);
void ok_roomy(Roomy);

void ok_plain(int);
