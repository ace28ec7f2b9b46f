//! Functions and callbacks.

use super::names::loosely;
use super::values::is_integer;
use super::{At, Comparison, Difference, Flow, Link, Severity};
use crate::declared::front_end::Param;
use crate::declared::graph::{Arity, Convention, Prototype, Ty, TypeId};
use crate::model::Scalar;
use crate::probe::Role;

/// Two function types that can be run against each other.
pub struct Call {
    pub link: Link,
    pub types: [TypeId; 2],
    pub is_callback: bool,
    pub caller: Caller,
    /// The side that writes out, as its first parameter, the pointer through which the other returns.
    pub buffered: Option<usize>,
    /// The positions of C's empty parameters, if the bindings leave those out.
    pub omitted: Vec<usize>,
}

/// Which side makes the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Bindings,
    C,
    Either,
}

impl<'a> Comparison<'a> {
    /// C's `void (*)(void)` is what `void *` is for data: it is cast before it is called.
    pub(super) fn callbacks(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let [Some(ours), Some(theirs)] = types.map(Ty::prototype) else { return };
        let stands_for_any = ours.params.is_empty() && ours.result.is_none();
        if !stands_for_any
            || theirs.convention != Convention::C
            || (theirs.params.is_empty() && theirs.result.is_none())
        {
            self.functions(at, types, [&[], &[]], Caller::Either);
        }
    }

    pub(super) fn functions(&mut self, at: &At, types: [Ty<'a>; 2], names: [&[Param]; 2], caller: Caller) {
        let [Some(ours), Some(theirs)] = types.map(Ty::prototype) else {
            return self.mismatch(&at.clone().behind_pointer(), types);
        };
        if let Some(difference) = self.obstacle(at, [ours, theirs]) {
            return self.report(&at.clone().behind_pointer(), difference);
        }
        let is_callback = self.nodes[at.link.node.0].entrance.is_some();
        let buffered = (0..2).find(|&side| writes_out_buffer(types[side], types[1 - side]));
        let params = [0, 1].map(|side| &[ours, theirs][side].params[usize::from(buffered == Some(side))..]);
        let is_empty = |ty: Ty| self.idioms.omits_empty_params && ty.is_record() && ty.size() == 0;
        let empty = Vec::from_iter((0..params[0].len()).filter(|&n| is_empty(types[0].to(params[0][n]))));
        let omitted = if params[0].len() == params[1].len() + empty.len() { empty } else { Vec::new() };
        let present = Vec::from_iter((0..params[0].len()).filter(|n| !omitted.contains(n)));
        self.calls.push(Call {
            link: at.link.clone(),
            types: types.map(|ty| ty.id),
            is_callback,
            caller,
            buffered,
            omitted,
        });

        let arities =
            [ours, theirs].map(|it| if it.arity == Arity::Variadic { "variadic" } else { "not variadic" });
        if arities[0] != arities[1] {
            return self.report(at, Difference::error(self.contrast(&at.link.what, arities)));
        }
        if present.len() != params[1].len() {
            let what = format!("the number of parameters of {}", at.link.what);
            return self.report(at, Difference::error(self.contrast(&what, params.map(<[_]>::len))));
        }

        let (forth, back) = match caller {
            Caller::Bindings => (Flow::ToC, Flow::FromC),
            Caller::C => (Flow::FromC, Flow::ToC),
            Caller::Either => (Flow::Both, Flow::Both),
        };
        let owner = if is_callback { format!(" of {}", at.link.what) } else { String::new() };
        let value = |role: Role, name: &str, flow| {
            let name = if name.is_empty() { String::new() } else { format!(" (`{name}`)") };
            let link = Link { what: format!("{role}{name}{owner}"), role: Some(role), ..at.link.clone() };
            At { link, flow, depth: 0, ..*at }
        };
        let names = if buffered.is_some() { [&[][..]; 2] } else { names };
        let arguments: Vec<[Ty; 2]> =
            present.iter().zip(params[1]).map(|(&n, b)| self.types([params[0][n], *b])).collect();
        for (&index, &pair) in present.iter().zip(&arguments) {
            let Param { name, len } = names[0].get(index).cloned().unwrap_or_default();
            self.passed(&value(Role::Argument(index), &name, forth), pair, len, forth);
        }
        if present.len() == params[0].len() {
            self.order(at, &arguments, names);
        }

        let result = value(Role::Result, "", back);
        let results = [0, 1].map(|side| match [ours, theirs][side] {
            Prototype { params, .. } if buffered == Some(side) => {
                types[side].to(params[0]).unwrapped().pointee()
            }
            Prototype { result, .. } => result.map(|id| types[side].to(id)),
        });
        match results {
            [Some(first), Some(second)] if buffered.is_some() => {
                if !super::pointers::is_opaque(first) && !super::pointers::is_opaque(second) {
                    self.values(&result, [first, second]);
                }
            }
            [Some(first), Some(second)] => self.passed(&result, [first, second], None, forth),
            _ if results.iter().flatten().all(|ty| ty.size() == 0) => {}
            _ => {
                let labels = results.map(|ty| ty.map_or("nothing".to_owned(), Ty::label));
                self.report(&result, Difference::error(self.contrast(&result.link.what, labels)));
            }
        }
    }

    /// What keeps two functions from being run against each other at all.
    fn obstacle(&self, at: &At, [ours, theirs]: [&Prototype; 2]) -> Option<Difference> {
        let ([c, other], what) = (self.labels, &at.link.what);
        let unchecked = |text: String| Some(Difference::new(Severity::Unchecked, text));
        match (ours.convention, theirs.convention) {
            (Convention::C, Convention::Other(name)) => Some(Difference::error(format!(
                "{what} has {name} calling convention in {other}, which {c} cannot call; declare it `extern \"C\"`"
            ))),
            (Convention::Other(name), _) => unchecked(format!("{what} has {name} calling convention in {c}")),
            // Without parameters on either side, it is taken to have none, as in C23.
            _ if ours.arity == Arity::Unspecified && !theirs.params.is_empty() => {
                unchecked(format!("the header gives {what} no prototype to compare its parameters with"))
            }
            _ => None,
        }
    }

    /// An argument or a result. `provider` says whose stack holds it, if it is passed by pointer.
    fn passed(&mut self, at: &At, types: [Ty<'a>; 2], len: Option<u64>, provider: Flow) {
        let at = &*at.in_stand_in_if(types[0].is_stand_in());
        let [first, second] = types.map(Ty::unwrapped);
        let (sent, received) = match at.flow {
            Flow::ToC => (second.size(), first.size()),
            Flow::FromC => (first.size(), second.size()),
            Flow::Both => (0, 0),
        };
        if first.pointee().is_some() && second.pointee().is_some() {
            self.pointers(at, [first, second], len);
        } else if self.idioms.converts_bool && types[1].scalar() == Some(Scalar::Bool) {
            // A pointer may be tested for null, but not made of a `bool`.
            let is_tested = first.pointee().is_some() && at.flow == Flow::FromC && sent == received;
            if is_integer(first) && first.size() <= 4 {
                self.report(at, Difference::narrower());
            } else if !is_tested {
                self.mismatch(at, types);
            }
        } else if is_integer(first) && is_integer(second) && sent < received && received <= 4 {
            // Either is one `i32`, and the sender extends it.
            let text =
                format!("{}, so it arrives whole only in this direction", self.contrast_types(at, types));
            self.report(at, Difference::warning(text));
            self.report(at, Difference::narrower());
        } else {
            self.values(at, types);
            if first.is_record() && first.size() == second.size() {
                self.alignments(at, types, None, provider);
            }
        }
    }

    /// Parameters that have changed places, by their names or as a pointer and an integer.
    fn order(&mut self, at: &At, arguments: &[[Ty; 2]], names: [&[Param]; 2]) {
        let [ours, theirs] =
            names.map(|params| Vec::from_iter(params.iter().map(|param| loosely(&param.name))));
        let moved_to = |from: usize| {
            let (name, usurper) = (ours.get(from)?, theirs.get(from)?);
            let is_displaced =
                name != usurper && !name.is_empty() && !usurper.is_empty() && ours.contains(usurper);
            // Such names are only numbers, and generators do not all start at one.
            let is_numbered = name.strip_prefix("arg").is_some_and(|rest| rest.parse::<u32>().is_ok());
            theirs
                .iter()
                .position(|it| it == name)
                .filter(|_| is_displaced && !is_numbered)
                .map(|to| (from, to))
        };
        let crossed = |side: usize| {
            let is_crossed =
                |pair: &[Ty; 2]| pair[side].unwrapped().pointee().is_some() && is_integer(pair[1 - side]);
            arguments.iter().position(is_crossed)
        };
        let text = match ((0..arguments.len()).find_map(moved_to), crossed(0).zip(crossed(1))) {
            (Some((from, to)), _) => {
                self.contrast(&format!("`{}`", names[0][from].name), [from, to].map(Role::Argument))
            }
            (_, Some((from, to))) => self.contrast(
                &format!("the pointer that {} takes", at.link.what),
                [from, to].map(Role::Argument),
            ),
            _ => return,
        };
        self.report(at, Difference::warning(format!("parameters seem to be swapped: {text}")));
    }
}

/// Whether `function` takes first the pointer through which `other` returns an aggregate.
fn writes_out_buffer(function: Ty, other: Ty) -> bool {
    let (Some(own), Some(others)) = (function.prototype(), other.prototype()) else { return false };
    let is_indirect = |ty: Ty| ty.size() > 8 || ty.is_record() || ty.element().is_some();
    own.result.is_none()
        && own.params.len() == others.params.len() + 1
        && function.to(own.params[0]).unwrapped().pointee().is_some()
        && others.result.is_some_and(|result| is_indirect(other.to(result).unwrapped()))
}
