using System.Runtime.InteropServices;

class MonoPInvokeCallbackAttribute : System.Attribute { }
delegate void Notify(int code);

static class Native {
    [DllImport("lib")] static extern void odd_watch(Notify notify);
    [DllImport("lib")] static extern void ok_watch(Notify notify);

    [MonoPInvokeCallback] static void OnCode(int code) { }

    static void Start() {
        odd_watch(code => { });
        ok_watch(OnCode);
    }
}
