// What the tests of the reader lay out.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;
using Microsoft.Win32.SafeHandles;

namespace Types;

struct Empty {}
struct AfterEmpty { Empty A; double B; }
struct BoolCharBool { bool A; char B; bool C; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed { byte A; long B; }
[StructLayout(LayoutKind.Sequential, Size = 6)] struct Size6 { int A; }
[StructLayout(LayoutKind.Sequential, Size = 2)] struct Size2 { int A; }
[StructLayout(LayoutKind.Explicit)] struct Overlapping { [FieldOffset(0)] long A; [FieldOffset(4)] int B; }
[StructLayout(LayoutKind.Explicit)] struct Unaligned { [FieldOffset(0)] byte A; [FieldOffset(1)] int B; }
unsafe struct WithFixed { fixed short A[3]; int B; }
[InlineArray(3)] struct Three<T> { T Element; }
struct WithInline { Three<short> A; int B; }
struct WithGuid { byte A; Guid B; }
struct WithInt128 { byte A; Int128 B; }
struct WithVector128 { byte A; Vector128<int> B; }
struct WithVector256 { byte A; Vector256<int> B; }
[StructLayout(LayoutKind.Auto)] struct Auto { byte A; long B; byte C; }
struct WithTuple { (Int128, Int128) A; }
struct WithReference { byte A; string B; short C; }
struct WithPointers { byte A; nint B; CLong C; NFloat D; }
struct WithOther { Other.Small A; Other.Outer.Inner B; }
struct WithUnknown { System.Drawing.Color A; }
struct Pair<A, B> { A First; B Second; }
struct WithGenerics { Pair<byte, Pair<short, double>> A; int? B; }

[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
struct Inlined
{
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 3)] string A;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] int[] B;
    Derived C;
    [MarshalAs(UnmanagedType.U1)] bool D;
}
[StructLayout(LayoutKind.Sequential)] class Base { int A; }
[StructLayout(LayoutKind.Sequential)] class Derived : Base { double B; }
class Plain {}
abstract class Handle() : SafeHandleZeroOrMinusOneIsInvalid(true);
[UnmanagedFunctionPointer(CallingConvention.Cdecl, SetLastError = true, CharSet = CharSet.Unicode)]
delegate bool Visit(char letter);

// Each level has twice the fields of the one before.
struct Twice<T> { T A, B; }
struct Times16<T> { Twice<Twice<Twice<Twice<T>>>> A; }
struct Times65536<T> { Times16<Times16<Times16<Times16<T>>>> A; }
struct Huge { Times65536<Times16<Times16<byte>>> A; }

unsafe partial class Methods
{
    [DllImport("one", EntryPoint = "renamed")] static extern bool Scalars(char a, [MarshalAs(UnmanagedType.I1)] bool b, Other.Small c, DateTime d);
    [DllImport("one", CharSet = CharSet.Unicode)] static extern char Wide(string a, [MarshalAs(UnmanagedType.LPUTF8Str)] string b);
    [DllImport("one")] static extern Handle Pointers(StringBuilder a, int[] b, out Packed c, HandleRef d, Derived e, Visit f, Uri g);
    [DllImport("one", PreserveSig = false)] static extern double Result(int a);
    [DllImport("one")] static extern void TakesPlain(Plain a);
    [DllImport("one")] static extern void TakesAuto(ref Auto a);
    [DllImport("one")] static extern void TakesGeneric(Action<int> a);
    [DllImport("one")] static extern void TakesList(int a, __arglist);
    [LibraryImport("two", StringMarshalling = StringMarshalling.Utf8)] private static partial int Generated(string text);

    Span<Vector2> Instance(ref int[,] a, delegate* unmanaged<void*, int> b) => default;
    static void Generic<T>(T a) {}
    [UnmanagedCallersOnly] static void Exported() {}
}
