// Answers the requests of `wasm-abi encode App.dll --encoder` with crossgen2's own encoder.
// Usage: dotnet Adapter.dll FRAMEWORK, the folder of a browser-wasm System.Private.CoreLib.dll.
using System.Reflection.Metadata.Ecma335;
using System.Text.Json.Nodes;
using ILCompiler;
using Internal.JitInterface;
using Internal.TypeSystem;
using Internal.TypeSystem.Ecma;

var modules = new Dictionary<string, EcmaModule>();
using var input = new StreamReader(Console.OpenStandardInput());
while (input.ReadLine() is { } line)
{
    JsonNode request = JsonNode.Parse(line);
    var (field, text) = Answer(request);
    Console.WriteLine(new JsonObject { ["id"] = (int)request["id"], [field] = text }.ToJsonString());
}

(string Field, string Text) Answer(JsonNode request)
{
    JsonNode entry = request["variant"] ?? request;
    if ((string)entry["assembly"] is not { } path)
        return ("skipped", "it is no method of an assembly");
    if (!modules.TryGetValue(path, out EcmaModule module))
        modules[path] = module = Open(path, framework: args[0]);

    MethodDesc method = Load(module, entry);
    if (method.IsPInvoke)
        return ("skipped", "a P/Invoke is lowered only after it is marshalled");
    bool makesString = method.IsConstructor && method.OwningType.IsString;
    MethodSignature signature = makesString ? WasmLowering.GetStringCtorActualSignature(method.Signature) : method.Signature;
    return ("string", WasmLowering.GetSignature(signature, WasmLowering.GetLoweringFlags(method)).SignatureString);
}

static MethodDesc Load(EcmaModule module, JsonNode entry)
{
    TypeDesc[] Types(string field) =>
        [.. (entry[field]?.AsArray() ?? []).Select(name => module.GetTypeByCustomAttributeTypeName((string)name))];

    var context = (CompilerTypeSystemContext)module.Context;
    MethodDesc method = module.GetMethod(MetadataTokens.EntityHandle((int)entry["token"])).GetTypicalMethodDefinition();
    if (Types("type_arguments") is [_, ..] ofType)
        method = context.GetMethodForInstantiatedType(method, ((MetadataType)method.OwningType).MakeInstantiatedType(ofType));
    if (Types("method_arguments") is [_, ..] ofMethod)
        method = method.MakeInstantiatedMethod(ofMethod);
    method = method.GetCanonMethodTarget(CanonicalFormKind.Specific);
    return (bool?)entry["async"] == true ? context.GetAsyncVariantMethod(method) : method;
}

// The type system of `crossgen2 --targetarch wasm --targetos browser`.
static EcmaModule Open(string path, string framework)
{
    var files = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
    foreach (string folder in new[] { Path.GetDirectoryName(path), framework })
        foreach (string file in Directory.GetFiles(folder, "*.dll"))
            files.TryAdd(Path.GetFileNameWithoutExtension(file), file);

    var instructions = new InstructionSetSupport(default, default, TargetArchitecture.Wasm32);
    var target = new TargetDetails(
        TargetArchitecture.Wasm32, TargetOS.Browser, TargetAbi.NativeAot, instructions.GetVectorTSimdVector());
    var context = new ReadyToRunCompilerContext(
        target, SharedGenericsMode.CanonicalReferenceTypes, bubbleIncludesCoreModule: true,
        targetAllowsRuntimeCodeGeneration: false, instructions, oldTypeSystemContext: null);
    (context.InputFilePaths, context.ReferenceFilePaths) = (files, new Dictionary<string, string>());

    EcmaModule core = context.GetModuleForSimpleName("System.Private.CoreLib");
    context.SetSystemModule(core);
    EcmaModule module = context.GetModuleFromPath(path);
    // No struct can be laid out until there is a group.
    context.SetCompilationGroup(new ReadyToRunSingleAssemblyCompilationModuleGroup(new ReadyToRunCompilationModuleGroupConfig
    {
        Context = context,
        InstructionSetSupport = instructions,
        IsInputBubble = true,
        CompilationModuleSet = [core, module],
        VersionBubbleModuleSet = [core, module],
        CrossModuleInlineable = [],
    }));
    return module;
}
