using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] static extern void bad_print([MarshalAs(UnmanagedType.LPWStr)] string text);
    [DllImport("lib")] static extern void ok_print(int[] text);
}
