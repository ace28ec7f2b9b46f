// References, bases, and names that C++ treats otherwise than C.
struct Point { float x, y; };

extern "C" {
// A reference leads to one value.
void bad_wider_than_byte(unsigned char &);
int &bad_array_for_one();
int &bad_struct_for_one();
char &bad_bytes_for_one();
void bad_callback_sees_more(void (*)(int &));
void bad_short_array(int (&)[4]);
void ok_first_of_array(int &);
void ok_derived(Point &);

extern double &ok_reference_variable;
extern int &bad_reference_variable;
}
typedef Point &ok_PointRef;

// A base is known by its type.
namespace io { struct Reader { int in; }; struct Writer { int out; }; }
struct Stream : io::Reader, io::Writer {};
struct Duplex : io::Reader, io::Writer {};
struct Socket : io::Reader, io::Writer {};
struct Channel : io::Reader, io::Writer {};
struct Link : io::Reader, io::Writer {};
struct Pipe : io::Reader { io::Reader other; };
struct Callable { void *state[2]; ~Callable(); };
struct Optional { union { char none; int value; }; bool is_set; };
namespace db { struct Table; struct Index; }

extern "C" {
void bad_base_order(Stream *);
void bad_numbered_base_order(Duplex *);
void ok_bases_renamed(Socket *);
void odd_flattened_base_order(Channel *);
void ok_bases_flattened(Link *);
void ok_base_flattened_beside_its_like(Pipe *);
void bad_function_for_object(Callable);
void bad_option(Optional *);
void odd_namespaced_handles(db::Table *, db::Index *);

// The function hides the struct.
struct ok_status { int code, line; };
int ok_status(int);
}
typedef struct { int code, line; } ok_Untagged;
enum class ok_Level : short { Low };

constexpr const char *bad_NAME = "abc";
const char *const ok_NAME = "abc";
