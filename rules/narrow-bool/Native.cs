using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] [return: MarshalAs(UnmanagedType.U1)] static extern bool odd_is_open();
    [DllImport("lib")] static extern bool ok_is_open();
}
