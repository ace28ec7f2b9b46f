using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] static extern void ok_start();
    [DllImport("lib")] static extern void odd_stop();
}
