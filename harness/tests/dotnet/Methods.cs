// What the tests of `encode` gate.
using System;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace App;

struct Empty {}
struct Flags { bool A, B, C; }
[StructLayout(LayoutKind.Explicit)] struct BoolOverInt128 { [FieldOffset(0)] bool A; [FieldOffset(0)] Int128 B; }

class Store
{
    static void Wide(long a, Int128 b, ref int c) {}
    static void Keyed(long a, Guid b, ref int c) {}
    static void Keyed(long a, Guid b, string c) {}
    static void Pair(long a, (Int128, Int128) b, ref int c) {}
    static void Overlapping(long a, BoolOverInt128 b, ref int c) {}
    static Vector128<float> Scale(Vector256<float> a, Vector64<int> b) => default;
    static void Nothing(Empty a) {}
    Flags Read(Span<byte> a, double? b) => default;

    [DllImport("store", EntryPoint = "store_flags")] static extern int Write(Flags a);
    [DllImport("store", PreserveSig = false)] static extern double store_ratio(string a);
    [DllImport("store")] static extern void store_wide(Int128 a);
    [DllImport("store")] static extern void store_empty(Empty a);
    [DllImport("store")] static extern void store_empty_too(Empty a);
    [UnmanagedCallersOnly] static float Exported(long a) => 0;

    static void Generic<T>(T a) {}
    static void List(int a, __arglist) {}
    static void Paint(System.Drawing.Color a) {}
}

static class Box<T> { static void Clear() {} }
