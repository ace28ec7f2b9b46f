// Each method passes a delegate by another way. Most have one type of delegate, so only the flow tells them apart.
using System;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;

class MonoPInvokeCallbackAttribute : Attribute { }
delegate void Hook(int code);
delegate void Other(int code);

class Base { public virtual void Set(Other hook) { } }
class Derived : Base
{
    [DllImport("a")] static extern void odd_through_override(Other hook);
    public override void Set(Other hook) => odd_through_override(hook);
    static void Subscribe(Base any) => any.Set(code => { });
}

class Native
{
    [DllImport("a")] static extern void odd_through_wrapper(Hook hook);
    [DllImport("a")] static extern void ok_through_wrapper(Hook hook);
    [DllImport("a")] static extern void odd_from_property(Hook hook);
    [DllImport("a")] static extern void odd_from_either_branch(Hook hook, int flags);
    [DllImport("a")] static extern void odd_as_address(nint hook);
    [DllImport("a")] static extern void ok_as_address(nint hook);
    [DllImport("a")] static extern void odd_marked_instance(Hook hook);
    [DllImport("a")] static extern void odd_of_the_framework(Hook hook);
    [DllImport("a")] static extern void ok_beside_a_managed_use(Hook hook, nint user);
    [DllImport("a")] static extern void ok_null(Hook hook);

    static void Plain(int code) { }
    [MonoPInvokeCallback] static void Marked(int code) { }
    [MonoPInvokeCallback] void MarkedInstance(int code) { }

    static void Wrap(Hook hook) => odd_through_wrapper(hook);
    static void WrapMarked(Hook hook) => ok_through_wrapper(hook);
    static Hook Property => code => { };
    static nint Call(Hook hook) { hook(1); return 0; }

    void Subscribe(bool quiet)
    {
        Wrap(Plain);
        WrapMarked(Marked);
        odd_from_property(Property);
        odd_from_either_branch(quiet ? Plain : Marked, quiet ? 1 : 2);
        odd_as_address(Marshal.GetFunctionPointerForDelegate<Hook>(Plain));
        ok_as_address(Marshal.GetFunctionPointerForDelegate<Hook>(Marked));
        odd_marked_instance(MarkedInstance);
        odd_of_the_framework(Console.WriteLine);
        ok_beside_a_managed_use(Marked, Call(Plain));
        ok_null(null);
    }

    // The build of .NET 10 sees both.
    [DllImport("a")] static extern void odd_count_on_another_platform(int id);
    [SupportedOSPlatform("windows")] [DllImport("a")] static extern void odd_count_on_another_platform(int id, int flags);
}
