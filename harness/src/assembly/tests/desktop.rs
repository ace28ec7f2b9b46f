//! Comparisons with the desktop's .NET, which is CoreCLR with 64-bit pointers.

use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{fixture, generated, value_type};
use crate::assembly::{Assembly, Category, Definition, Layouts, Primitive, Runtime, Type, View, framework};

const STRUCTS: usize = 2000;

/// Where `ci/setup-extras` puts it.
fn dotnet_root() -> PathBuf {
    let home = || Path::new(&env::var_os("HOME").unwrap()).join(".cache");
    let root =
        env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("wasm-abi/dotnet/lib/dotnet");
    assert!(root.exists(), "{} is missing: run `ci/setup-extras`", root.display());
    root
}

fn output(command: &mut Command) -> String {
    let output = command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}\n{stderr}\n{stdout}");
    stdout
}

/// `WASM_ABI_SEED` gives other structs.
#[test]
#[ignore = "needs the .NET SDK"]
fn generated_structs_are_laid_out_as_dotnet_lays_them_out() {
    let seed = env::var("WASM_ABI_SEED").map_or(1, |it| it.parse().unwrap());
    let (folder, source) = (tempfile::tempdir().unwrap(), generated::source(seed, STRUCTS));
    let path = |name| folder.path().join(name);
    fs::write(path("Structs.cs"), &source).unwrap();
    let config =
        r#"{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}"#;
    fs::write(path("Measure.runtimeconfig.json"), config).unwrap();
    let arguments = ["-target:exe", "-out:Measure.dll", "Structs.cs"];
    output(Command::new(fixture("csc")).current_dir(&folder).args(arguments).arg(fixture("Measure.cs")));
    let measured = output(Command::new(dotnet_root().join("dotnet")).arg(path("Measure.dll")));

    let assembly = Assembly::open(&path("Measure.dll")).unwrap();
    let mut layouts = Layouts::new(&assembly, Runtime::CoreClr, 8);
    let mut numbers = |name: &str, view| match layouts.of(&value_type(&assembly, name), view) {
        Ok(layout) => {
            let offsets = layout.fields().iter().map(|field| format!(" {}", field.offset));
            format!("{}{}", layout.size, String::from_iter(offsets))
        }
        Err(error) if error.is_fault() => "refused".to_owned(),
        Err(error) => error.to_string(),
    };
    let declarations = source.lines().filter(|line| line.contains("unsafe struct"));
    let differences = Vec::from_iter(measured.lines().zip(declarations).filter_map(|(line, declaration)| {
        let (name, theirs) = line.split_once(": ").unwrap();
        let ours = format!("{}; {}", numbers(name, View::Managed), numbers(name, View::MarshalledFields));
        (ours != theirs).then(|| format!("{declaration}\n    .NET: {theirs}\n    here: {ours}\n"))
    }));
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.concat());
    assert_eq!(measured.lines().count(), STRUCTS);
    assert!(measured.matches("refused").count() < STRUCTS / 2, "most must have a marshalled layout too");
}

/// Of a value type, with `byte` and `long` by turns for its type arguments.
fn sketch(assembly: &Assembly, definition: &Definition) -> String {
    let count = definition.name.full.split_once('`').map_or(0, |(_, count)| count.parse().unwrap());
    let arguments = [Primitive::Byte, Primitive::Long].map(Type::Primitive).into_iter().cycle().take(count);
    let ty = Type::named(definition.name.clone(), true, arguments.collect());
    let layout = Layouts::new(assembly, Runtime::CoreClr, 8).managed(&ty).unwrap();
    let fields =
        Vec::from_iter(layout.fields().iter().map(|it| (&it.name, it.offset, it.layout.passed_as())));
    format!("{:?}", (layout.size, layout.align, layout.is_intrinsic(), layout.contents, fields))
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_built_in_types_are_those_of_the_framework() {
    let mut versions = fs::read_dir(dotnet_root().join("shared/Microsoft.NETCore.App")).unwrap();
    let folder = versions.next().unwrap().unwrap().path();
    let real = ["System.Private.CoreLib.dll", "System.Drawing.Primitives.dll", "System.Runtime.Numerics.dll"]
        .map(|name| Assembly::open(&folder.join(name)).unwrap());
    for ours in framework::definitions(8) {
        let name = &ours.name.full;
        let found = real.iter().find_map(|assembly| Some((assembly, assembly.definitions.get(name)?)));
        // These are new in .NET 11.
        if found.is_none() && name.starts_with("System.Numerics.Decimal") {
            continue;
        }
        let (assembly, theirs) = found.unwrap_or_else(|| panic!("{name} is not in the framework"));
        assert_eq!(discriminant(&ours.category), discriminant(&theirs.category), "{name}");
        if let Category::Struct | Category::Enum(_) = ours.category {
            assert_eq!(sketch(&Assembly::default(), &ours), sketch(assembly, theirs), "{name}");
        }
    }
}
