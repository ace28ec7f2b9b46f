using System.Runtime.InteropServices;

static class Native {
    [DllImport("lib")] static extern int odd_size(out int size);
    [DllImport("lib", PreserveSig = false)] static extern int odd_size();
    [DllImport("lib", PreserveSig = false)] static extern int ok_size();
}
