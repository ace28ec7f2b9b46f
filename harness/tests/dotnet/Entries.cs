// Methods whose strings depend on more than their parameters.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace App
{
    struct Pair<T> { T a; long b; public T First() => a; }
    class Box<T> { public T Get() => default; public static void Clear() {} public void Map<U>(T a, U b) {} }
    interface IShape<T> { void Abstract(T a); void Default(T a) {} }
    struct Value { int Plain(long a) => 0; Guid Buffered() => default; void Generic<T>(T a) {} static void Static() {} }
    ref struct OnStack { void Plain() {} }
    delegate Task Handler();

    static class Tasks
    {
        static Task<long> Count(int a) => null;
        static ValueTask Flush() => default;
        static ValueTask<T> Read<T>() => default;
        static T Identity<T>(T a) => a;

        static void Use<T>(List<Guid> list, Box<double> box, Pair<float> pair)
        {
            list.Add(default);
            box.Map(1, "shared");
            box.Map(1, 2L);
            pair.First();
            Read<Guid>();
            Identity<Task>(null);
            Identity(default(Pair<T>));
            Identity(default(Pair<string>));
        }
    }

    // A namesake of the core library's type is an ordinary struct.
    static class Namesakes
    {
        static void Wide(System.Numerics.Decimal128 a) {}
    }
}

namespace System.Numerics { [Runtime.CompilerServices.Intrinsic] struct Decimal128 { ulong low, high; } }
namespace System.Runtime.CompilerServices { class IntrinsicAttribute : Attribute {} }
