// Members, namespaces, overloads and templates, against bindgen's output.
namespace gfx {
inline namespace v2 {
struct Point { float x, y; };
constexpr int LAYERS = 8;
const float GAMMA = 2.5f;
}
enum class Mode { Read, Write };
enum class Access { Write = 4, Read };

template <class T> struct List { T *items; int len; T first; };
template <class T> struct Key { T value; ~Key() {} };

class Canvas {
    struct Pen { double width; };
    void hidden();

public:
    Canvas(int width);
    ~Canvas();
    Point centre(double scale) const;
    void draw(Point);
    void draw(const List<Point> &);
    Pen pen();
    static Canvas *current();
    int area() const { return width; }
    bool operator==(const Canvas &) const;

    static long long count;
    static const int MAX_WIDTH = 4096;
    int width;
};

struct Listener { virtual void notify(); };
struct Brush { enum { ROUND, type }; enum Tip { SOFT }; };

float scale(float);
double scale(double);
List<double> sorted(List<double>);
void insert(Key<int>);
extern "C" int gfx_version(Mode);
}
