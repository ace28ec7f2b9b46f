//! What to build and run for each kind of finding.

use super::call::describe;
use super::script::{CompileUnit, EXIT_CODES, ShellScript};
use crate::call::{Arena, Symptom, Travel, Value};
use crate::finding::{Finding, Reproducer};
use crate::model::{ValueType, WasmType};
use crate::probe::{Function, ProbeSource, TypeTable, callee_name};
use crate::toolchain::Toolchain;

/// A caller and a callee that disagree.
pub struct Pair<'a> {
    pub sides: [SoloProbe<'a>; 2],
    /// The function as both lay it out.
    pub function: &'a Function,
    pub rounds: &'a [Vec<Value>],
    /// The wasm type that the caller imports, and how it passes the values.
    pub passing: Option<(&'a WasmType, &'a Travel)>,
    pub symptom: &'a Symptom,
}

pub struct SoloProbe<'a> {
    pub toolchain: &'a Toolchain,
    /// The function as its source declares it.
    pub function: &'a Function,
    /// The probes of that function alone, under the number 0.
    pub source: ProbeSource,
}

/// What a reproducer's source says above its function.
pub const CAPTION: &str = "The addresses are where the host puts each value and reads it back";

impl<'a> SoloProbe<'a> {
    pub fn generated(toolchain: &'a Toolchain, function: &'a Function) -> SoloProbe<'a> {
        let source = ProbeSource::generated(toolchain.emitter(), &[(0, CAPTION, function)]);
        SoloProbe { toolchain, function, source }
    }
}

const UNSEEN: &str = "Node cannot observe this fault, which needs a host that guards the call. The script builds \
    both sides and makes the call, and then exits with 2 unless something else goes wrong. Checking again with wasm-abi \
    tells whether the fault is still there.";

const NEEDS_MEMORY64: &str = "node -e 'process.exit(+(parseInt(process.versions.node) < 24))' || { echo 'needs Node 24' >&2; exit 2; }\n";

impl Reproducer {
    pub fn of_pair(finding: &Finding, pair: &Pair) -> Reproducer {
        let [caller, callee] = &pair.sides;
        let types = &caller.source.types;
        let arena = arena(caller, types);
        let unit = |side: &SoloProbe, output, module| {
            CompileUnit::new(side, output, finding.opt.unwrap_or(0), arena.data_base(module))
        };
        let units = [unit(caller, "caller.wasm", 0), unit(callee, "callee.wasm", 1)];
        let call = describe(pair, &arena, types);

        let verdict = format!(
            "{}\n\nThe first compiler builds the caller and the second the callee. `run.mjs` joins the two modules \
             over one memory, with the values in `call.json`.",
            if call.is_unseen() { UNSEEN } else { EXIT_CODES },
        );
        ShellScript::joining(units, call.to_json(), verdict).into_reproducer(finding)
    }

    /// For a compiler that refuses a function.
    pub fn of_refusal(finding: &Finding, side: &SoloProbe) -> Reproducer {
        let data_base = arena(side, &TypeTable::default()).data_base(0);
        let unit = CompileUnit::new(side, "compiler.wasm", finding.opt.unwrap_or(0), data_base);
        let empty = Function::EMPTY;
        let node_check = if side.toolchain.target().pointer_size == 8 { NEEDS_MEMORY64 } else { "" };
        let control = CompileUnit::control(&SoloProbe::generated(side.toolchain, &empty), data_base);
        let commands = format!(
            r#"# A compiler that cannot build an empty function says nothing about this one.
{} || exit 2

{}
case $? in 0) ;; 126 | 127) exit 2 ;; *) exit 1 ;; esac

command -v node >/dev/null || {{ echo 'needs Node' >&2; exit 2; }}
{node_check}node -e 'const wasm = new WebAssembly.Module(fs.readFileSync("compiler.wasm"));
assert(WebAssembly.Module.imports(wasm).some((it) => it.module == "peer"), "the module lacks the function")'
"#,
            control.command, unit.command
        );
        let verdict = format!("{EXIT_CODES} If the compiler hangs, so does the script.");
        ShellScript {
            sources: vec![unit.source, control.source],
            commands,
            verdict,
            variables: &["COMPILER"],
        }
        .into_reproducer(finding)
    }

    /// For a signature string that implies another wasm type than clang emits.
    pub fn of_string(finding: &Finding, clang: &SoloProbe, implied: &WasmType) -> Reproducer {
        let data_base = arena(clang, &TypeTable::default()).data_base(0);
        let unit = CompileUnit::new(clang, "compiler.s", 0, data_base);
        let list =
            |types: &[ValueType]| types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(", ");
        let commands = format!(
            r#"{} -S || exit 2

implied='({}) -> ({})'
emitted=$(sed -n 's/.*\.functype.{} //p' compiler.s | head -n 1)
echo "the string implies $implied"
echo "the compiler emits $emitted"
[ "$implied" = "$emitted" ]
"#,
            unit.command,
            list(&implied.params),
            list(&implied.results),
            callee_name(0),
        );
        let verdict =
            "It exits with 1 while the compiler's `.functype` differs from the type that the string implies.";
        ShellScript {
            sources: vec![unit.source],
            commands,
            verdict: verdict.to_owned(),
            variables: &["COMPILER"],
        }
        .into_reproducer(finding)
    }
}

fn arena(side: &SoloProbe, types: &TypeTable) -> Arena {
    let report_bytes = types.report_len() as u64 * side.toolchain.target().pointer_size;
    Arena::new([side.function].into_iter(), 2, report_bytes)
}
