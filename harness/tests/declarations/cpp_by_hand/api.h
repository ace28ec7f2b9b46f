// C++ in a `.h` file, against bindings that were written with its ABI in mind.
struct Tag {};
struct Handle { int id; ~Handle(); };
struct Header { Header(); int length; char kind; };
struct Packet : Header { char flags; };
struct Pool { [[no_unique_address]] Tag allocator; int capacity; };
struct Shape { virtual ~Shape(); virtual float area() const; int sides; };

extern "C" {
int ok_empty_left_out(Tag, int value);
Tag ok_empty_as_unit(Tag, int value);
void skipped_parameter_by_address(Handle);
void bad_address_of_another(Handle);
Handle skipped_result_by_address(int id);
Packet ok_tail_padding(Packet);
Pool ok_no_unique_address(Pool);
void bad_member_function(float (Shape::*)() const);
}

// Its symbol is mangled, and the bindings do not say so.
int unmangled(int);

template <class T> struct Stack {
    Stack(int capacity);
    ~Stack();
    T pop();
    void push(T) {}
    T *items;
};
extern template struct Stack<double>;

template <class T> T largest(T, T);
extern template long long largest<long long>(long long, long long);
template <> float largest<float>(float, float);

template <class T> struct Boxed { char tag; T value; };
extern "C" void bad_never_instantiated(Boxed<double> *);
extern "C" void ok_instantiated_by_value(Boxed<float>);
template <class T> struct Broken { typename T::missing member; };
extern "C" void ok_cannot_be_instantiated(Broken<int> *);

enum class Level : short;
extern "C" auto ok_declared_enum(Level level) noexcept -> decltype(level);
