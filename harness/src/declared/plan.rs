//! One function of a header, as every side declares it.

use std::sync::Arc;

use super::bitfields::bitfields;
use super::compare::first_difference;
use super::emit::{self, Call};
use super::layouts::Layouts;
use super::side::{Declarations, Side};
use super::types::{Kind, Prototype};
use crate::finding::Tool;
use crate::model::{Layout, Signature, Target};
use crate::pair::{Agreement, Conflict, Entry, Included, Participant, ProbeSet, Status};
use crate::probe::{Defined, Function, Piece, ProbeSource, Reading, Role};
use crate::toolchain::Toolchain;

/// A function that can be checked.
pub struct Plan {
    /// One for each side, or else why that side has no part.
    views: Vec<Result<View, Status>>,
}

struct View {
    /// Its position among the side's declarations.
    position: usize,
    prototype: Prototype,
    function: Function,
    /// For each of the function's readings.
    readers: Vec<Reader>,
}

enum Reader {
    /// The path from the value to the bitfield.
    C(String),
    Rust(String),
}

/// The plans of one batch, in its order.
pub struct Plans<'a> {
    pub sides: &'a [Side],
    pub plans: &'a [Plan],
    pub entries: Vec<Entry<'a>>,
    pub number: usize,
}

impl Plan {
    /// `positions` says where each side declares the function. The error is the reason to skip it.
    pub fn new(sides: &[Side], layouts: &mut [Layouts], positions: &[Option<usize>]) -> Result<Plan, String> {
        let (mut views, mut values) = (Vec::new(), Vec::new());
        for ((side, layouts), position) in sides.iter().zip(layouts).zip(positions) {
            views.push(
                match position.and_then(|position| Some((position, side.prototypes.get(&position)?))) {
                    Some((position, Ok(prototype))) => {
                        values.push(values_of(side, layouts, prototype)?);
                        Ok(View {
                            position,
                            prototype: prototype.clone(),
                            function: Function::EMPTY,
                            readers: Vec::new(),
                        })
                    }
                    Some((_, Err(words))) if side.is_c() => return Err(format!("C cannot call it: {words}")),
                    Some((_, Err(words))) => Err(Status::Rejected(words.clone())),
                    None => Err(Status::Unspellable("it is not declared for this compiler".to_owned())),
                },
            );
        }
        // If no side has parameters for it, it is taken to have none, as in C23.
        let prototypes = || views.iter().flatten().map(|view| &view.prototype);
        if prototypes().any(|it| it.is_unspecified) && prototypes().any(|it| !it.params.is_empty()) {
            return Err("the header gives no prototype to hold its parameters against".to_owned());
        }
        let functions = Function::at_shared_places(&values).map_err(|error| error.to_string())?;
        for (view, function) in views.iter_mut().flatten().zip(functions) {
            let fixed = view.prototype.is_variadic.then_some(view.prototype.params.len());
            view.function = Function { fixed, ..function };
        }
        let mut plan = Plan { views };
        plan.add_readings(sides);
        Ok(plan)
    }

    /// As the first side that has it declares it.
    pub fn function(&self) -> Function {
        self.views.iter().flatten().next().map_or(Function::EMPTY, |view| view.function.clone())
    }

    pub fn signature(&self) -> Signature {
        let function = self.function();
        let params = function.params.iter().map(|place| place.layout.ty.clone());
        let result = function.result.as_ref().map(|place| place.layout.ty.clone());
        Signature { fixed: function.fixed, ..Signature::native(params, result) }
    }

    /// Has every side read each bitfield that all of them can read.
    fn add_readings(&mut self, sides: &[Side]) {
        let mut views: Vec<_> = sides
            .iter()
            .zip(&mut self.views)
            .filter_map(|(side, view)| Some((side, view.as_mut().ok()?)))
            .collect();
        let Some((reference, first)) = views.iter().find(|(side, _)| side.is_c()) else { return };
        let (reference, prototype, function) = (*reference, first.prototype.clone(), first.function.clone());
        for place in function.places() {
            let Some(ty) = prototype.type_of(place.role) else { continue };
            for bitfield in bitfields(reference.types.get(ty)) {
                let reader = |(side, view): &(&Side, &mut View)| {
                    let ty = side.types.get(view.prototype.type_of(place.role)?);
                    match &side.declarations {
                        Declarations::Header(_) => Some(Reader::C(bitfield.in_c())),
                        Declarations::Bindings(bindings) => {
                            bitfield.in_rust(ty, place.seen(), bindings).map(Reader::Rust)
                        }
                    }
                };
                let Some(readers) = views.iter().map(reader).collect::<Option<Vec<_>>>() else { continue };
                for ((_, view), reader) in views.iter_mut().zip(readers) {
                    view.readers.push(reader);
                    view.function.add_reading(|cell| Reading {
                        role: place.role,
                        path: bitfield.in_c().trim_start_matches('.').to_owned(),
                        bits: bitfield.bit_offset..bitfield.bit_offset + bitfield.width,
                        is_signed: bitfield.is_signed,
                        cell,
                    });
                }
            }
        }
    }
}

impl Prototype {
    fn type_of(&self, role: Role) -> Option<usize> {
        if let Role::Argument(n) = role { self.params.get(n).copied() } else { self.result }
    }
}

/// The layouts of the arguments, variadic ones included, and of the result.
fn values_of(
    side: &Side,
    layouts: &mut Layouts,
    prototype: &Prototype,
) -> Result<Vec<(Role, Arc<Layout>)>, String> {
    let mut layout = |&id| match side.types.get(id) {
        ty if side.is_c() && matches!(ty.kind(), Kind::Incomplete) => {
            Err(format!("it passes {} by value, which the header never defines", ty.label()))
        }
        ty => layouts.of(ty).map_err(|limit| format!("{} is past the limit of {limit}", ty.label())),
    };
    let mut params: Vec<_> = prototype.params.iter().map(&mut layout).collect::<Result<_, _>>()?;
    let result = prototype.result.as_ref().map(layout).transpose()?;
    params.extend(Signature::PROMOTED.iter().filter(|_| prototype.is_variadic).map(|ty| layouts.leaf(ty)));
    let params = params.into_iter().enumerate().map(|(n, layout)| (Role::Argument(n), layout));
    Ok(params.chain(result.map(|layout| (Role::Result, layout))).collect())
}

impl Plans<'_> {
    fn view(&self, index: usize, tool: &Tool) -> Option<(&Side, &Result<View, Status>)> {
        self.sides.iter().zip(&self.plans.get(index)?.views).find(|(side, _)| *side.toolchain.tool == *tool)
    }
}

impl ProbeSet for Plans<'_> {
    fn name(&self) -> String {
        format!("header{}", self.number)
    }

    fn entries(&self) -> &[Entry<'_>] {
        &self.entries
    }

    fn originals(&self) -> Vec<usize> {
        (0..self.entries.len()).collect()
    }

    fn expected_data(&self, _: Target) -> u64 {
        32 << 10
    }

    fn status(&self, index: usize, toolchain: &Toolchain) -> Status {
        self.view(index, &toolchain.tool)
            .and_then(|(_, view)| view.as_ref().err().cloned())
            .unwrap_or(Status::Built)
    }

    fn source(&self, toolchain: &Toolchain, functions: &[Included]) -> ProbeSource {
        let (mut pieces, mut defined) = (Vec::new(), Vec::new());
        for side in self.sides.iter().filter(|side| side.toolchain.tool == toolchain.tool) {
            pieces.push((
                None,
                if side.is_c() { emit::c_prelude(&side.text) } else { emit::rust_prelude(&side.text) },
            ));
            for &Included { index, number, .. } in functions {
                let Some((_, Ok(view))) = self.view(index, &toolchain.tool) else { continue };
                pieces.push((Some(Piece::Function(number)), probes(side, number, view)));
                defined.push(Defined { number, has_callee: side.is_c() || !view.prototype.is_variadic });
            }
        }
        ProbeSource::of_pieces(pieces, defined)
    }

    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement {
        match self.compare(index, pair.map(|it| &*it.toolchain.tool)) {
            Some(Ok(function)) => Agreement::Otherwise(function.clone()),
            Some(Err(conflict)) => Agreement::Conflict(conflict),
            None => Agreement::AsPlanned,
        }
    }
}

impl Plans<'_> {
    fn compare(&self, index: usize, tools: [&Tool; 2]) -> Option<Result<&Function, Conflict>> {
        let view = |tool| self.view(index, tool).and_then(|(side, view)| Some((side, view.as_ref().ok()?)));
        let mut pair = [view(tools[0])?, view(tools[1])?];
        pair.sort_by_key(|(side, _)| !side.is_c());
        let difference = (tools[0] != tools[1]).then(|| {
            first_difference(pair.map(|(side, _)| &side.types), pair.map(|(_, view)| &view.prototype))
        });
        let Some(difference) = difference.flatten() else { return Some(Ok(&pair[0].1.function)) };

        let [first, second] = pair.map(|(side, _)| &side.toolchain.tool);
        let (owner, aspect, [one, other]) = (difference.owner, difference.aspect, difference.values);
        let mut notes = vec![format!("{aspect}: {one} in {first}, {other} in {second}")];
        notes.extend(difference.behind.map(|value| format!("it is reached through a pointer in {value}")));
        for (side, view) in pair {
            if let Declarations::Bindings(bindings) = &side.declarations
                && let Some((file, function)) =
                    bindings.file.as_ref().zip(bindings.functions.get(view.position))
            {
                notes.push(format!("Rust declares the function at {file}:{}", function.line));
            }
        }
        notes.dedup();
        Some(Err(Conflict { cause: format!("the two disagree on {owner}"), notes, byte_map: None }))
    }
}

fn probes(side: &Side, index: usize, View { position, prototype, function, readers }: &View) -> String {
    let spell = |(reading, reader): (&Reading, &Reader)| match reader {
        Reader::C(path) => {
            let place = function.places().find(|place| place.role == reading.role);
            format!("(*({} *){}){path}", emit::c_type(index, reading.role), place.map_or(0, |it| it.seen()))
        }
        Reader::Rust(call) => call.clone(),
    };
    let readers: Vec<String> = function.readings.iter().zip(readers).map(spell).collect();
    let call = Call { index, function, readers: &readers };
    let text = match &side.declarations {
        Declarations::Header(unit) => {
            unit.functions.get(*position).map(|it| emit::c(&call, it, &side.types, prototype))
        }
        Declarations::Bindings(bindings) => bindings.functions.get(*position).map(|it| emit::rust(&call, it)),
    };
    text.unwrap_or_default()
}
