//! Programs that trap in an indirect call, and the engines that run them.

use std::fs;
use std::process::Command;

use crate::support::{Run, Sandbox, browse, extra, found};

/// A file of `inputs/traps/`, whose first line has the right answer. It exports `run`.
pub struct Program {
    pub file: String,
    pub caller: String,
    /// None for a null pointer.
    pub callee: Option<String>,
    /// Both as reports write them.
    pub expected: String,
    pub actual: Option<String>,
    /// That of the call.
    pub line: usize,
    /// It holds a copy of the file, and then `app.wasm`.
    pub dir: Sandbox,
}

impl Program {
    pub fn new(file: &str) -> Program {
        let dir = Sandbox::with_inputs("traps");
        let source = fs::read_to_string(dir.path(file)).unwrap();
        let answer = |key: &str| {
            let value = source.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap();
            Some(value.replace(',', " ").replace("->", " -> ")).filter(|it| it != "null" && it != "none")
        };
        Program {
            file: file.to_owned(),
            caller: answer("caller=").unwrap(),
            callee: answer("callee="),
            expected: answer("expected=").unwrap(),
            actual: answer("actual="),
            line: source.lines().position(|line| line.ends_with("// traps")).unwrap() + 1,
            dir,
        }
    }

    pub fn with_clang(self, flags: &str) -> Program {
        clang(&self.dir, &format!("{} {flags}", self.file));
        self
    }

    /// It also writes `app.js`.
    pub fn with_emcc(self, flags: &str) -> Program {
        emcc(&self.dir, &format!("{} {flags}", self.file));
        self
    }

    pub fn with_rustc(self, flags: &str) -> Program {
        let common = "--target=wasm32-unknown-unknown --edition=2024 --crate-type=cdylib -o app.wasm";
        tool(&self.dir, &mut Command::new(found("rustc")), &format!("{common} {} {flags}", self.file));
        self
    }
}

/// Links `app.wasm` without a libc. No argument holds a space.
pub fn clang(dir: &Sandbox, args: &str) {
    let common = "--target=wasm32 -w -nostdlib -Wl,--no-entry,--export=run -o app.wasm";
    tool(dir, &mut Command::new(found("clang")), &format!("{common} {args}"));
}

/// Links `app.js` and `app.wasm`.
pub fn emcc(dir: &Sandbox, args: &str) {
    let path = format!("{}:{}", extra("emscripten/bin"), std::env::var("PATH").unwrap());
    let args =
        format!("--no-entry -sEXPORTED_FUNCTIONS=_run -sMODULARIZE -sEXPORT_NAME=load -o app.js {args}");
    tool(dir, Command::new("emcc").env("PATH", path), &args);
}

fn tool(dir: &Sandbox, command: &mut Command, args: &str) {
    Run::of(command.args(args.split_whitespace()).current_dir(dir.path(""))).exits(0);
}

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The wasmtime that is linked in.
    Embedded,
    /// Its command, in an older release.
    Wasmtime,
    Node,
    /// Emscripten's, which can run wasm64.
    NewNode,
    Chromium,
}

impl Engine {
    /// What the engine prints when the export `run` of a module traps. In JavaScript, `app.js` loads the module
    /// if it is there.
    pub fn trace(self, dir: &Sandbox, module: &str) -> String {
        let wasm = fs::read(dir.path(module)).unwrap();
        let output = |command: &mut Command| {
            let run = Run::of(command.current_dir(dir.path("")).env("RUST_BACKTRACE", "0"));
            assert_ne!(run.code, 0, "it did not trap: {run:?}");
            run.stderr
        };
        match self {
            Engine::Embedded => embedded_trace(&wasm),
            Engine::Wasmtime => output(Command::new(extra("wasmtime-32.0.0/bin/wasmtime")).args([
                "run",
                "--invoke=run",
                module,
            ])),
            Engine::Node | Engine::NewNode => {
                let node = if matches!(self, Engine::Node) {
                    "node".to_owned()
                } else {
                    extra("emscripten/bin/node")
                };
                output(Command::new(node).arg(dir.write("main.cjs", script(dir, &wasm))))
            }
            Engine::Chromium => {
                let show = "catch(error => document.body.textContent = error.stack)";
                dir.write("main.js", format!("{}.{show}", script(dir, &wasm)));
                dir.write("page.html", r#"<meta charset="utf-8"><body><script src="main.js"></script>"#);
                browse(dir, "page.html", "")
            }
        }
    }
}

/// It ends in a promise. Nothing waits for a task, so a browser has run it all before the page has loaded.
fn script(dir: &Sandbox, wasm: &[u8]) -> String {
    let start = format!("const compiled = new WebAssembly.Module(new Uint8Array({wasm:?}));");
    match fs::read_to_string(dir.path("app.js")) {
        Ok(glue) => format!(
            "{glue}\n{start}
            const instantiateWasm = (imports, done) => done(new WebAssembly.Instance(compiled, imports), compiled);
            load({{ instantiateWasm }}).then(app => app._run())"
        ),
        Err(_) => format!("{start} (async () => new WebAssembly.Instance(compiled).exports.run())()"),
    }
}

fn embedded_trace(wasm: &[u8]) -> String {
    let engine = wasmtime::Engine::default();
    let (module, mut store) =
        (wasmtime::Module::new(&engine, wasm).unwrap(), wasmtime::Store::new(&engine, ()));
    let instance = wasmtime::Instance::new(&mut store, &module, &[]).unwrap();
    let run = instance.get_func(&mut store, "run").unwrap();
    let mut results = vec![wasmtime::Val::I32(0); run.ty(&store).results().len()];
    format!("{:?}", run.call(&mut store, &[], &mut results).unwrap_err())
}
