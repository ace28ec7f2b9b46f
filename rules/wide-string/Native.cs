using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] static extern void odd_print([MarshalAs(UnmanagedType.LPWStr)] string text);
    [DllImport("lib")] static extern void ok_print([MarshalAs(UnmanagedType.LPUTF8Str)] string text);
}
