// Prints how the running .NET lays out each struct of the namespace `Generated`, which is compiled with this file.
// A line has a name, the managed size and offsets, and the marshalled size and offsets.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;

static class Measure
{
    static void Main()
    {
        foreach (var type in typeof(Measure).Assembly.GetTypes().Where(it => it.Namespace == "Generated" && !it.IsNested))
        {
            var fields = type.GetFields().OrderBy(it => it.MetadataToken).ToArray();
            Console.WriteLine($"{type.FullName}: {Managed(type, fields)}; {Marshalled(type, fields)}");
        }
    }

    // Only IL can take the address of a field that is known by reflection.
    static string Managed(Type type, FieldInfo[] fields)
    {
        var method = new DynamicMethod("Measure", null, new[] { typeof(int[]) }, typeof(Measure).Module);
        var il = method.GetILGenerator();
        var value = il.DeclareLocal(type);
        for (int n = 0; n <= fields.Length; n++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, n);
            if (n == 0)
            {
                il.Emit(OpCodes.Sizeof, type);
            }
            else
            {
                il.Emit(OpCodes.Ldloca, value);
                il.Emit(OpCodes.Ldflda, fields[n - 1]);
                il.Emit(OpCodes.Ldloca, value);
                il.Emit(OpCodes.Sub);
                il.Emit(OpCodes.Conv_I4);
            }
            il.Emit(OpCodes.Stelem_I4);
        }
        il.Emit(OpCodes.Ret);
        var numbers = new int[fields.Length + 1];
        ((Action<int[]>)method.CreateDelegate(typeof(Action<int[]>)))(numbers);
        return string.Join(" ", numbers);
    }

    static string Marshalled(Type type, FieldInfo[] fields)
    {
        try
        {
            // SizeOf accepts a struct with a fault two levels down, for which a copy throws, as a call does.
            Marshal.StructureToPtr(Activator.CreateInstance(type), Marshal.AllocHGlobal(Marshal.SizeOf(type) + 4096), false);
            return string.Join(" ", fields.Select(it => (int)Marshal.OffsetOf(type, it.Name)).Prepend(Marshal.SizeOf(type)));
        }
        catch (Exception error) when (error is ArgumentException or TypeLoadException)
        {
            return "refused";
        }
    }
}
