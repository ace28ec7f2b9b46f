using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] static extern void odd_resize(ref int count);
    [DllImport("lib")] static extern void ok_resize(int count);
}
