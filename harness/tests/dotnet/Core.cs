// The methods and types that have rules of their own in System.Private.CoreLib.dll, and only there.
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace System
{
    public sealed class String
    {
        public String(char letter, int count) {}
        public String(ReadOnlySpan<char> letters) {}
        int Length() => 0;
    }

    public unsafe struct ReadOnlySpan<T> { void* start; int length; }
}

namespace System.Numerics
{
    [Intrinsic] public struct Decimal32 { uint value; static Decimal32 Negate(Decimal32 a) => a; }
    [Intrinsic] public struct Decimal128 { ulong lower, upper; static Decimal128 Scale(int a, Decimal128 b) => b; }
}

namespace System.Threading.Tasks { public class Task {} }

namespace System.Runtime.CompilerServices
{
    // C# allows the flag in no other class.
    public static class AsyncHelpers
    {
        [MethodImpl(MethodImplOptions.Async)] static long Suspend(Task a) => 0;
        [MethodImpl(MethodImplOptions.Async)] static Task Sleep(long a) => null;
    }
}

// What the C# compiler needs of any core library.
namespace System
{
    public class Object {} public class ValueType {} public class Enum : ValueType {} public class Attribute {}
    public struct Void {} public struct Boolean {} public struct Char {}
    public struct Int32 {} public struct UInt32 {} public struct Int64 {} public struct UInt64 {}
    public enum AttributeTargets {}
    public class AttributeUsageAttribute : Attribute
    {
        public AttributeUsageAttribute(AttributeTargets on) {}
        public bool AllowMultiple { set {} }
        public bool Inherited { set {} }
    }
}

namespace System.Runtime.CompilerServices
{
    class IntrinsicAttribute : Attribute {}
    enum MethodImplOptions { Async = 0x2000 }
    class MethodImplAttribute : Attribute { public MethodImplAttribute(MethodImplOptions flags) {} }
}
