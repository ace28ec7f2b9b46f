// The other side of idioms.h. Each line stands alone, so that a test can replace it.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;

namespace App;

struct Session {}
struct Point { int X, Y; }
struct Flipped { int y, x; }
struct Two<T> { T First, Second; }
struct Short { short Value; }
struct Id { int Value; }
struct Player { int Id; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 12)] string Name; [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] short[] Scores; }
[StructLayout(LayoutKind.Explicit)] struct Variant { [FieldOffset(0)] int Kind; [FieldOffset(8)] int I; [FieldOffset(8)] double D; }
struct Bits { uint Flags; int Rest; }
[StructLayout(LayoutKind.Explicit)] struct Ends { [FieldOffset(0)] int First; [FieldOffset(8)] int Last; }
[StructLayout(LayoutKind.Sequential, Size = 12)] struct Blob {}
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct PackedPoint { int X, Y; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct Tight { byte A; int B; }
unsafe struct Link { Link* Next; CLong Value; }
struct Hooks { IntPtr User; Log Log; }
[StructLayout(LayoutKind.Sequential)] class PointClass { int X, Y; }
delegate void Log(IntPtr user, string text);
delegate bool Visit(Point at, string name, bool last);
delegate Point Make(double size);
enum Colour { Red, Green, Blue }
enum Flags : ulong { None }

[StructLayout(LayoutKind.Sequential)] class ByRefClass { int X, Y; }
[StructLayout(LayoutKind.Sequential)] class PlayerClass { int Id; string Name; }
[StructLayout(LayoutKind.Explicit)] struct Either { [FieldOffset(0)] int I; [FieldOffset(0)] float F; }
[StructLayout(LayoutKind.Sequential, Pack = 4)] struct PackedTagged { byte Tag; double Value; }
struct Loose { byte A; int B; }
[StructLayout(LayoutKind.Explicit, Size = 16)] struct Shifted { [FieldOffset(0)] int Kind; [FieldOffset(4)] double D; [FieldOffset(12)] short E; }
struct LongKey { int Kind; long Code; int Repeat; }
[StructLayout(LayoutKind.Explicit, Size = 32)] struct Event { [FieldOffset(0)] int Kind; [FieldOffset(0)] LongKey Key; }
unsafe struct LongLink { LongLink* Next; long Value; }
struct Nested { Point Corner; }
struct WrongHooks { IntPtr User; WrongLog Log; }
delegate int WrongLog(IntPtr user, string text);
delegate Point WrongMake(double size);
enum Reordered { Red, Blue, Green }
enum LongColour : long { Red, Green, Blue }
struct Wide { byte A; Int128 B; }
[StructLayout(LayoutKind.Auto)] struct Auto { int X, Y; }

static unsafe class Idioms
{
    [DllImport("a")] static extern bool ok_bool_as_int(bool on);
    [DllImport("a")] static extern bool ok_bool_as_bool(bool on);
    [DllImport("a")] [return: MarshalAs(UnmanagedType.U1)] static extern bool ok_bool_as_byte([MarshalAs(UnmanagedType.U1)] bool on);
    [DllImport("a")] static extern bool ok_bool_for_null();
    [DllImport("a")] static extern void ok_out_bool(out bool a, [MarshalAs(UnmanagedType.U1)] out bool b);
    [DllImport("a")] static extern char ok_ansi_char(char letter);
    [DllImport("a", CharSet = CharSet.Unicode)] static extern char ok_wide_char(char letter, string text);
    [DllImport("a")] static extern SafeHandle ok_handles(HandleRef a, out SafeHandle b, IntPtr c, out IntPtr d, ref UIntPtr e);
    [DllImport("a")] static extern void ok_opaque_struct(Session* a, Session* b);
    [DllImport("a")] static extern void ok_arrays(float[] a, Vector3[] b, string[] c, Point[] d, int[] e);
    [DllImport("a")] static extern void ok_builder(StringBuilder buffer, int size);
    [DllImport("a")] static extern Vector3 ok_vector3(Vector3 a);
    [DllImport("a")] static extern Guid ok_guid(Guid a, [MarshalAs(UnmanagedType.LPStruct)] Guid b);
    [DllImport("a")] static extern Player ok_inline_fields(Player a, ref Player b);
    [DllImport("a")] static extern Variant ok_overlap(Variant a, Variant* b);
    [DllImport("a")] static extern void ok_bitfields(Bits a, in Bits b);
    [DllImport("a")] static extern void ok_unnamed_fields(ref Ends a, out Blob b);
    [DllImport("a")] static extern PackedPoint ok_needless_pack(PackedPoint a, ref PackedPoint b);
    [DllImport("a")] static extern Tight ok_packed(Tight a);
    [DllImport("a")] static extern Flipped ok_renamed_fields(Flipped a);
    [DllImport("a")] static extern Short ok_wrapped_short(Short a);
    [DllImport("a")] static extern Id ok_wrapped_int(Id a);
    [DllImport("a")] static extern void ok_result_buffer(out Point result, int a);
    [DllImport("a")] static extern Two<int> ok_generic(Point a);
    [DllImport("a")] static extern void ok_list(Link* first);
    [DllImport("a")] static extern void ok_hooks(Hooks a, ref Hooks b);
    [DllImport("a")] static extern void ok_delegate(Visit visit, Make make);
    [DllImport("a")] static extern Colour ok_enum(int a, Colour b);
    [DllImport("a")] static extern void ok_lanes_in_memory(Vector128<float>* a);
    [DllImport("a")] static extern long ok_wide_enum_off_the_short_cut(Flags flags, double a);
    [DllImport("a")] static extern Point ok_empty_left_out(double b, delegate* unmanaged<float, void> d);
    [DllImport("a")] static extern void ok_overloaded(byte[] data, int size);
    [DllImport("a")] static extern void ok_overloaded(string data, uint size);

    [DllImport("a", EntryPoint = "bad_overloaded")] static extern void Sound(byte[] data, nuint size);
    [DllImport("a", EntryPoint = "bad_overloaded")] static extern void Unsound(string data, ulong size);
    [DllImport("a")] static extern void bad_after_empty(int b);
    [DllImport("a")] static extern void bad_bool(bool a);
    [DllImport("a")] static extern void bad_wide_bool(bool a);
    [DllImport("a")] static extern void bad_under_aligned(ref Vector4 a);
    [DllImport("a")] static extern void bad_float(double a);
    [DllImport("a")] static extern void bad_sign(byte a);
    [DllImport("a")] static extern void bad_missing_parameter(string a);
    [DllImport("a")] static extern void bad_out_bool(out bool a);
    [DllImport("a")] static extern void bad_array(long[] a);
    [DllImport("a")] static extern void bad_raw_pointer(ulong* a);
    [DllImport("a")] static extern void bad_class_by_ref(out ByRefClass a);
    [DllImport("a")] static extern void bad_class_fields(PlayerClass a);
    [DllImport("a")] static extern void bad_struct_as_class(PointClass a);
    [DllImport("a")] static extern void bad_union_as_int(int a);
    [DllImport("a")] static extern void bad_int_as_union(Either a);
    [DllImport("a")] static extern void bad_pack(ref PackedTagged a);
    [DllImport("a")] static extern void bad_no_pack(Loose a);
    [DllImport("a")] static extern void bad_field_offset(Shifted a);
    [DllImport("a")] static extern void bad_union_member(out Event a);
    [DllImport("a")] static extern void bad_deep(LongLink* first);
    [DllImport("a")] static extern void bad_nested(ref Nested a);
    [DllImport("a")] static extern void bad_hook(ref WrongHooks a);
    [DllImport("a")] static extern void bad_enum_value(Reordered a);
    [DllImport("a")] static extern void bad_enum_size(LongColour a);
    [DllImport("a")] static extern void bad_wchar(string text);
    [DllImport("a")] static extern void bad_function_pointer(delegate* unmanaged<long, byte, long> f);
    [DllImport("a")] static extern void bad_delegate(WrongMake make);
    [DllImport("a", PreserveSig = false)] static extern int bad_hresult(int a);
    [DllImport("a")] static extern void bad_wide_field(Wide* a);
    [DllImport("a")] static extern void hopeless_vector(Vector128<float> a);
    [DllImport("a")] static extern void hopeless_auto(Auto a);
    [DllImport("a")] static extern void hopeless_variadic_callback(Log log);

    [DllImport("a", CharSet = CharSet.Unicode)] static extern void odd_utf16(string text);
    [DllImport("a")] static extern void odd_swapped(int height, int width);
    [DllImport("a")] static extern Flags odd_wide_enum(int a);
    [DllImport("a")] static extern void odd_misspelt();

    [DllImport("a")] static extern void unseen_by_value(ConsoleColor a);
    [DllImport("a")] static extern void unseen_target(ref System.Drawing.Color a);

    [DllImport("kernel32")] static extern void Sleep(int a);
    [DllImport("kernel32")] static extern int GetLastError();
    [DllImport("libc")] static extern int abs(int a);
    [DllImport("libc")] static extern long labs(long a);
    [DllImport("libc")] static extern int getpid();
}
