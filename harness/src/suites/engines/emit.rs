//! Writes the functions of each case, and follows its values through them to the right answers.
//!
//! ```text
//! host --> run --> [forward] --route--> callee    stores its arguments, and gives the results
//!           +----> [permute]                      takes the results, and gives them in another order
//!           +----> exit                           returns the live values and the results
//! ```
//!
//! Called from the host, `run` is itself the callee.

use std::collections::HashMap;

use super::case::{Case, Held, Nesting, Operand, Route, ValueSource};
use super::module::Module;
use super::script::{Assertion, Callee, Home, Script, spaced};
use super::value::{ValueStream, WasmValue};
use crate::model::{ValueType, WasmType};

type ModulesByHome = HashMap<Home, Module>;

pub fn script(cases: &[Case]) -> Script {
    let mut modules = ModulesByHome::new();
    let check = |(number, case)| {
        let (values, locals, prologue) = (ValueStream::of(case), Vec::new(), Vec::new());
        CaseWriter { case, number, modules: &mut modules, values, locals, prologue, helpers: 0 }.check()
    };
    let checks = cases.iter().enumerate().map(check).collect();
    let finished = |home| Some((home, modules.remove(&home)?.finish(home)?));
    Script {
        modules: [Home::Host, Home::Other, Home::Main].into_iter().filter_map(finished).collect(),
        checks,
    }
}

struct CaseWriter<'a> {
    case: &'a Case,
    /// Sets its names apart from those of other cases.
    number: usize,
    modules: &'a mut ModulesByHome,
    values: ValueStream,
    /// The declarations and the first instructions of `run`.
    locals: Vec<String>,
    prologue: Vec<String>,
    helpers: usize,
}

impl CaseWriter<'_> {
    fn check(mut self) -> Assertion {
        let Case { signature, route, source, nesting, .. } = self.case;
        let arguments = self.values.list(&signature.params);
        let (callee, mut call) = self.call(&arguments);
        let mut results = callee.results.clone();
        if *nesting == Nesting::Permuted {
            let (permuted, code) = self.pass_through(&results, &signature.results);
            let ty = WasmType { params: signature.results.clone(), results: signature.results.clone() };
            call.push(self.helper("permute", &ty, &[code]));
            results = permuted;
        }
        let (live, body) = self.body(&call);

        let takes_arguments = *route == Route::FromHost || *source == ValueSource::Parameters;
        let arguments = if takes_arguments { arguments } else { Vec::new() };
        let results = [live, results].concat();
        let ty = WasmType { params: types(&arguments), results: types(&results) };
        let (export, lines) =
            (format!("run{}", self.number), [&self.locals[..], &self.prologue, &body].concat());
        self.module(Home::Main).export(&export, &ty, &lines);
        Assertion { title: self.case.to_string(), export, arguments, results, callee }
    }

    /// Defines the callee, and gives the code by which `run` gets its results.
    fn call(&mut self, arguments: &[WasmValue]) -> (Callee, Vec<String>) {
        let Case { signature, route, source, nesting, .. } = self.case;
        let home = match route {
            Route::AcrossModules => Home::Other,
            Route::IntoHost => Home::Host,
            Route::FromHost | Route::Direct | Route::Table => Home::Main,
        };
        let name = format!("callee{}", self.number);
        let (kept, mut body) = self.module(home).keep(arguments);
        let (results, code) = if *source == ValueSource::Parameters {
            self.pass_through(arguments, &signature.results)
        } else {
            let results = self.values.list(&signature.results);
            let code = self.push(home, &results);
            (results, code)
        };
        let callee = Callee { home, name: name.clone(), arguments: kept, results };
        if *route == Route::FromHost {
            self.prologue = body;
            return (callee, vec![code]);
        }

        body.push(code);
        if home == Home::Main {
            self.module(home).function(&name, signature, &body);
        } else {
            self.module(home).export(&name, signature, &body);
            self.module(Home::Main).import(home, &name, signature);
        }
        let mut call = match route {
            Route::Table => self.module(Home::Main).call_indirect(&name, signature),
            _ => format!("call ${name}"),
        };
        let parameters = spaced((0..arguments.len()).map(|index| format!("(local.get {index})")));
        if *nesting == Nesting::Forwarded {
            call = self.helper("forward", signature, &[parameters.clone(), call]);
        }
        let pushed =
            if *source == ValueSource::Parameters { parameters } else { self.push(Home::Main, arguments) };
        (callee, vec![pushed, call])
    }

    /// The live values, and the exit's body with its blanks filled.
    fn body(&mut self, call: &[String]) -> (Vec<WasmValue>, Vec<String>) {
        let Case { signature, exit, live, dropped, .. } = self.case;
        let (live, push_live) = self.operands(live);
        let (low, high) = dropped.split_at(dropped.len().div_ceil(2));
        let result_types = spaced(&signature.results);
        let all_types = spaced(types(&live)) + &result_types;
        if exit.body().contains("$again") {
            self.locals.push("(local $again i32)".to_owned());
        }
        let fill = |line| match line {
            "LIVE" => push_live.clone(),
            "CALL" => call.to_vec(),
            "DROPPED" => self.operands(dropped).1,
            "DROPPED_LOW" => self.operands(low).1,
            "DROPPED_HIGH" => self.operands(high).1,
            "DECOYS" => vec![spaced(self.values.list(&signature.results))],
            _ => vec![str::replace(line, " ALL_TYPES", &all_types).replace(" TYPES", &result_types)],
        };
        (live, exit.body().split("; ").flat_map(fill).collect())
    }

    fn operands(&mut self, operands: &[Operand]) -> (Vec<WasmValue>, Vec<String>) {
        let (mut all, mut code) = (Vec::new(), Vec::new());
        for alike in operands.chunk_by(|left, right| left.held == right.held) {
            let values: Vec<_> = alike.iter().map(|operand| self.values.fresh(operand.ty)).collect();
            code.extend(alike.first().map(|operand| match operand.held {
                Held::Constant => spaced(&values),
                Held::Local => spaced(values.iter().map(|value| self.local(value))),
                Held::Loaded => self.module(Home::Main).load(&values),
                Held::Returned => {
                    let ty = WasmType { params: Vec::new(), results: types(&values) };
                    self.helper("earlier", &ty, &[spaced(&values)])
                }
            }));
            all.extend(values);
        }
        (all, code)
    }

    /// Values of the `wanted` types, taken from the parameters last first, and the code that pushes them.
    fn pass_through(&mut self, parameters: &[WasmValue], wanted: &[ValueType]) -> (Vec<WasmValue>, String) {
        let mut turns = HashMap::<ValueType, usize>::new();
        let take = |&ty: &ValueType| {
            let turn = *turns.entry(ty).and_modify(|turn| *turn += 1).or_default();
            let of_type = parameters.iter().enumerate().rev().filter(|(_, value)| value.ty() == ty);
            if let Some((index, value)) = of_type.cycle().nth(turn) {
                return (*value, format!(" (local.get {index})"));
            }
            let value = self.values.fresh(ty);
            (value, format!(" {value}"))
        };
        wanted.iter().map(take).unzip()
    }

    fn push(&mut self, home: Home, values: &[WasmValue]) -> String {
        if self.case.source == ValueSource::Memory { self.module(home).load(values) } else { spaced(values) }
    }

    /// Gives `run` a local that holds `value`, and gives the code that reads it.
    fn local(&mut self, value: &WasmValue) -> String {
        let name = format!("$local{}", self.locals.len());
        self.locals.push(format!("(local {name} {})", value.ty()));
        self.prologue.push(format!("(local.set {name} {value})"));
        format!("(local.get {name})")
    }

    /// Defines a function beside `run`, and gives the code that calls it.
    fn helper(&mut self, role: &str, ty: &WasmType, body: &[String]) -> String {
        let name = format!("{role}{}.{}", self.number, self.helpers);
        self.helpers += 1;
        self.module(Home::Main).function(&name, ty, body);
        format!("call ${name}")
    }

    fn module(&mut self, home: Home) -> &mut Module {
        self.modules.entry(home).or_default()
    }
}

fn types(values: &[WasmValue]) -> Vec<ValueType> {
    values.iter().map(|value| value.ty()).collect()
}
