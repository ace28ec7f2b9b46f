using System.Runtime.InteropServices;

static unsafe class Native {
    [DllImport("lib")] static extern void bad_watch(delegate*<int, void> notify);
    [DllImport("lib")] static extern void ok_watch(delegate* unmanaged<int, void> notify);
}
