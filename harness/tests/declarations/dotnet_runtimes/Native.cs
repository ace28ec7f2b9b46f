using System;
using System.Runtime.InteropServices;

struct Wide { byte A; Int128 B; }

static unsafe class Native
{
    [DllImport("native")] static extern void bad_wide_field(Wide* wide);
}
