using System.Runtime.InteropServices;

struct Pair<T> { public T x, y; }
struct Point { public int x, y; }

static class Native {
    [DllImport("lib")] static extern void bad_move(Pair<int> point);
    [DllImport("lib")] static extern void ok_move(Point point);
}
