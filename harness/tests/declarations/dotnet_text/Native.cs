using System;
using System.Runtime.InteropServices;
using System.Runtime.InteropServices.Marshalling;

[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
struct WidePlayer { [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 16)] string Name; int Id; }
unsafe struct LongPlayer { fixed byte Name[32]; int Id; }
unsafe struct LongTeam { int Id; fixed byte Name[32]; }

[NativeMarshalling(typeof(PointMarshaller))] class Point { }
[CustomMarshaller(typeof(Point), MarshalMode.Default, typeof(PointMarshaller))]
static class PointMarshaller
{
    public struct Native { int X, Y; }
    public static Native ConvertToUnmanaged(Point point) => default;
    public static Point ConvertToManaged(Native native) => null;
}

static unsafe partial class Native
{
    const StringMarshalling Utf16 = StringMarshalling.Utf16;

    [DllImport("a")] static extern void odd_pointer(char* text);
    [DllImport("a")] static extern char* ok_pointer_to_cast(char** text);
    [DllImport("a", CharSet = CharSet.Unicode)] static extern void odd_array(char[] text);
    [LibraryImport("a", StringMarshalling = Utf16)] private static partial void odd_span(ReadOnlySpan<char> text);
    [LibraryImport("a", StringMarshalling = Utf16)] private static partial void odd_first_char(ref char text);
    [LibraryImport("a", StringMarshalling = Utf16)] private static partial void odd_out_string(out string text);
    [LibraryImport("a", EntryPoint = "odd_strings", SetLastError = true, StringMarshalling = Utf16)]
    private static partial void Strings(string[] texts);
    [LibraryImport("a", StringMarshalling = Utf16)]
    private static partial void ok_utf16(char* pointer, ReadOnlySpan<char> span, out string text, string[] texts, char[] any);
    [LibraryImport("a", StringMarshalling = Utf16)]
    private static partial void ok_utf8_by_attribute(
        [MarshalAs(UnmanagedType.LPArray, ArraySubType = UnmanagedType.LPStr)] string[] texts,
        [MarshalUsing(typeof(Utf8StringMarshaller))] out string text);
    [DllImport("a")] static extern void odd_out_for_buffer(out string buffer);
    [DllImport("a")] static extern void odd_ref_for_array(ref int[] values);
    [DllImport("a")] static extern void bad_wide_name(ref WidePlayer player);
    [DllImport("a")] static extern void bad_long_name(LongPlayer* player);
    [DllImport("a")] static extern void works_long_last_name(ref LongTeam team);
    [LibraryImport("a")] private static partial void bad_marshaller(ref Point point);
}
