using System.Runtime.InteropServices;

enum Flags : ulong { None }

static class Native {
    [DllImport("lib")] static extern void odd_set(Flags flags);
    [DllImport("lib")] static extern void ok_set(ulong flags);
}
