using System;
using System.Runtime.InteropServices;

struct Pair { public int A, B; }
struct Flags { [MarshalAs(UnmanagedType.U1)] public bool A, B; public int Z; }

static unsafe class Native
{
    [DllImport("native")] static extern Pair ok_pair(Pair a);
    [DllImport("native")] static extern int ok_marshalled_bools(Flags a);
    [DllImport("native")] static extern int ok_callback(delegate* unmanaged<Pair, void*, int> visit, IntPtr user);
}
