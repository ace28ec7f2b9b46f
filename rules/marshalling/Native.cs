using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Auto)] struct Point { public int x, y; }

static class Native {
    [DllImport("lib")] static extern void bad_move(Point point);
}
