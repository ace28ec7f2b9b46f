// What Types.cs takes from another assembly.
namespace Other;

public struct Outer { public struct Inner { public byte A; public short B; } }
public enum Small : sbyte { Least = -128 }
