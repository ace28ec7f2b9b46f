// The other side of unmarshalled.h, in the style of .NET 7 and later.
using System.Runtime.InteropServices;

[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]

struct Flags { bool A, B; char C; }

static partial class Unmarshalled
{
    [DllImport("a")] static extern bool ok_flags(Flags flags, bool on, char letter);
    [LibraryImport("a", StringMarshalling = StringMarshalling.Utf8)] private static partial int ok_text(string text, out int length);
    [LibraryImport("a", EntryPoint = "bad_count", StringMarshalling = StringMarshalling.Utf8)] private static partial long Count(string text);
    [DllImport("a")] static extern void bad_reference(string text);
}
