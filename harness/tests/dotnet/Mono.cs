// The other side of mono.h.
using System;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;

namespace Desk.Interop;

class MonoPInvokeCallbackAttribute : Attribute { }

struct Size { int Width, Height; }
struct Pair<T> where T : unmanaged { T First, Second; }
struct Boxed<T> { T Value; }
static class Outer<T> { public struct Size { int Width, Height; } }
struct Window { int Id; Pair<int> Size; }
struct Press { int Tag; byte Button; int Serial; }
struct Release { int Tag; byte Button; }
[StructLayout(LayoutKind.Explicit)] struct Cell { [FieldOffset(0)] short Narrow; }
unsafe struct Equaliser { fixed int Bands[3]; int Count; }
unsafe struct ShortEqualiser { fixed int Bands[2]; int Count; }
unsafe struct Bank { fixed long Bands[2]; }
unsafe struct Glyph { fixed int Rows[8]; int Id; }
unsafe struct Affine { fixed float Rows[6]; }
unsafe struct DoubleAffine { fixed double Rows[3]; }
unsafe struct ManagedEvents { nint User; delegate*<int, void> OnClose; }
struct Events { public nint User; public Hook OnClose; }
struct Named { [MarshalAs(UnmanagedType.LPTStr)] string Name; }
struct State { int Shown, Focused; }
enum Answer : ushort { No, Yes }
delegate void Closed(int code);
delegate void Hook(int code);
delegate void Tick(double seconds);

static unsafe partial class Native
{
    const UnmanagedType Byte = UnmanagedType.U1;

    [DllImport("desk")] static extern void ok_byte_bool_in([MarshalAs(Byte)] bool on);
    [LibraryImport("desk")] private static partial void ok_generated_bool_in([MarshalAs(UnmanagedType.I1)] bool on);
    [DllImport("desk")] [return: MarshalAs(Byte)] static extern bool odd_byte_bool_result();
    [LibraryImport("desk")] [return: MarshalAs(UnmanagedType.I1)] private static partial bool odd_generated_bool_result();
    [LibraryImport("desk")] [return: MarshalAs(UnmanagedType.Bool)] private static partial bool ok_wide_bool_result();
    [DllImport("desk")] [return: MarshalAs(Byte)] static extern bool ok_bool_for_two_answers();
    [DllImport("desk")] static extern Answer ok_short_enum_result();
    [DllImport("desk")] static extern void bad_byte_bool_ref([MarshalAs(Byte)] ref bool on);
    [LibraryImport("desk", EntryPoint = "bad_generated_bool_out")]
    internal static partial void IsOn(int id, [MarshalAs(Byte)] out bool on);
    [LibraryImport("desk")] private static partial void ok_generated_bool_out([MarshalAs(Byte)] out bool on, [MarshalAs(UnmanagedType.Bool)] ref bool wide);
    [LibraryImport("desk")] private static partial sbyte odd_generated_narrow_result();

    [DllImport("desk")] static extern void works_short_union(ref Press press);
    [DllImport("desk")] static extern void works_short_last_union(Release release);
    [DllImport("desk")] static extern void bad_small_union(out Cell cell);

    [DllImport("desk")] static extern void ok_words_for_structs(Equaliser* equaliser);
    [DllImport("desk")] static extern void ok_longs_for_structs(ref Bank bank);
    [DllImport("desk")] static extern void ok_words_for_rows(Glyph glyph);
    [DllImport("desk")] static extern void ok_floats_for_rows(Affine affine);
    [DllImport("desk")] static extern void ok_words_for_struct_array(int[] bands);
    [DllImport("desk")] static extern void bad_short_buffer(ShortEqualiser* equaliser);
    [DllImport("desk")] static extern void bad_doubles_for_rows(DoubleAffine* affine);

    [DllImport("desk")] static extern void bad_generic(Pair<int> size);
    [DllImport("desk")] static extern void bad_nested_in_generic(int id, Outer<byte>.Size size);
    [DllImport("desk")] static extern Pair<int> ok_generic_returned();
    [DllImport("desk")] static extern void ok_generic_field(Window window);
    [DllImport("desk")] static extern void ok_generic_pointer(Pair<int>* one, ref Pair<int> other);
    [DllImport("desk")] static extern void ok_generic_wrapper(Boxed<float> mass);

    [DllImport("desk")] static extern void bad_managed_callback(delegate*<int, void> onClose);
    [DllImport("desk")] static extern void bad_managed_field(ManagedEvents* events);
    [DllImport("desk")] static extern void ok_managed_user_data(delegate*<string, void> user);

    [DllImport("desk")] static extern void odd_plain_target(Closed onClose);
    [DllImport("desk")] static extern void odd_lambda(Closed onClose);
    [DllImport("desk")] static extern void odd_stored_target(Closed onClose);
    [DllImport("desk")] static extern void odd_target_in_struct(ref Events events);
    [LibraryImport("desk")] private static partial void odd_generated_target(Closed onClose);
    [DllImport("desk")] static extern void ok_marked(Closed onClose);
    [DllImport("desk")] static extern void ok_never_given(Tick onTick);

    static readonly Closed Stored = Plain;
    static void Plain(int code) { }
    [MonoPInvokeCallback] static void Marked(int code) { }

    static void Subscribe()
    {
        odd_plain_target(Plain);
        odd_lambda(code => { });
        odd_stored_target(Stored);
        var events = new Events { OnClose = Plain };
        odd_target_in_struct(ref events);
        odd_generated_target(Plain);
        ok_marked(Marked);
    }

    [DllImport("desk")] static extern void odd_ref_for_number(ref int count);
    [DllImport("desk")] static extern void odd_out_for_size(out nuint size);
    [DllImport("desk")] static extern void odd_string_for_number(string mode);
    [LibraryImport("desk")] private static partial void odd_generated_ref_for_number(ref int count);
    [DllImport("desk")] static extern void ok_address_for_handle(ref int one, string other);

    [UnmanagedCallersOnly(EntryPoint = "ok_exported")] static int Measure(byte* text, nuint length, Size* size) => 0;
    [UnmanagedCallersOnly(EntryPoint = "bad_exported_width")] static void OnCode(long code) { }
    [UnmanagedCallersOnly(EntryPoint = "bad_exported_target")] static void OnResize(Pair<long>* size) { }
    [UnmanagedCallersOnly(EntryPoint = "skipped_export")] static void OnStart() { }
    [UnmanagedCallersOnly] static void absent_callback() { }

    [DllImport("desk")] static extern void odd_wide_text([MarshalAs(UnmanagedType.LPWStr)] string text);
    [LibraryImport("desk", StringMarshalling = StringMarshalling.Utf16)] private static partial void odd_generated_wide_text(string text);
    [LibraryImport("desk", StringMarshalling = StringMarshalling.Utf8)] private static partial void ok_generated_text(string narrow, [MarshalAs(UnmanagedType.LPWStr)] string wide);
    [DllImport("desk")] static extern void ok_tstr([MarshalAs(UnmanagedType.LPTStr)] string text, ref Named field);
    [LibraryImport("desk")] private static partial void ok_generated_spans(ReadOnlySpan<float> samples, Size[] sizes, Span<short> bytes);
    [LibraryImport("desk")] private static partial void bad_generated_span(ReadOnlySpan<long> values, int count);
    [LibraryImport("desk")] private static partial void bad_generated_struct(out State state, [MarshalAs(Byte)] bool on);

    [DllImport("desk")] static extern int odd_two_counts(int id, out int value);
    [DllImport("desk", PreserveSig = false)] static extern int odd_two_counts(int id);
    [DllImport("desk")] static extern void ok_one_count(byte[] data);
    [DllImport("desk")] static extern void ok_one_count(nint data);

    [UnsupportedOSPlatform("Browser1.0")] [DllImport("desk")] static extern void skipped_not_for_browser(long id);
    [SupportedOSPlatform("linux")] [DllImport("desk")] static extern void skipped_only_for_linux(long id);
    [UnsupportedOSPlatform("browser")] [LibraryImport("desk", StringMarshalling = StringMarshalling.Utf8)] private static partial void skipped_generated(string text, long id);
    [UnsupportedOSPlatform("windows")] [DllImport("desk")] static extern void bad_not_for_windows(long id);

    [UnsupportedOSPlatform("browser")]
    static class Desktop
    {
        static class Inner { [DllImport("desk")] static extern void skipped_by_outer_type(long id); }
        [SupportedOSPlatform("linux"), SupportedOSPlatform("browser")] [DllImport("desk")] static extern void bad_back_on_browser(long id);
    }
}
