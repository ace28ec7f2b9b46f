// Generic vectors, whose type argument decides whether wasm has a register for them.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

namespace App;

struct Wrapper<T> { T only; }
struct Couple<T> { T first, second; }
[InlineArray(70_000)] struct Past16Bits { byte element; }

static class Vectors
{
    static Vector<double> TargetSized(int a, Vector<double> b) => default;
    static void InAWrapper(float a, Wrapper<Vector<short>> b) {}
    static void AsFields(int a, Couple<Vector<byte>> b) {}
    static void OfNativeIntegers(Vector128<nuint> a, Vector512<nint> b, Vector256<float> c) {}
    static void OfNoNumbers(Vector128<bool> a, Vector256<char> b, Vector64<bool> c) {}
    static void OfOtherTypes(Vector128<DayOfWeek> a, Vector512<Half> b, Vector<string> c) {}
    static Vector128<char> Returned() => default;
    static Vector256<T> Shared<T>(Vector128<T> a) => default;
    static void Oversized(Past16Bits a) {}
}
