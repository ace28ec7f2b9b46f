//! Functions and callbacks.

use super::names::are_related;
use super::pointers::is_opaque;
use super::values::is_integer;
use super::{At, Comparer, Flow, Link, Shared};
use crate::declared::front_end::Param;
use crate::declared::graph::{Arity, Convention, Kind, Prototype, Ty, TypeId};
use crate::finding::{Fact, Obstacle, Rule, Side, Sides, Step};
use crate::model::Scalar;
use crate::probe::Role;

const NO_NAMES: Sides<&[Param]> = Sides { reference: &[], bindings: &[] };

/// Two function types that can be run against each other.
pub struct RunnableCall {
    pub link: Link,
    pub types: Sides<TypeId>,
    pub is_callback: bool,
    pub caller: Caller,
    /// The side that writes out, as its first parameter, the pointer through which the other returns.
    pub buffered: Option<Side>,
    /// The positions of C's empty parameters, if the bindings leave those out.
    pub omitted: Vec<usize>,
    /// The positions of the parameters that C++ passes by address, and that the bindings declare as pointers.
    pub addressed: Vec<usize>,
}

/// Which side makes the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Bindings,
    C,
    Either,
}

impl<'a> Comparer<'a> {
    /// C's `void (*)(void)` may be what `void *` is for data, and be cast before it is called.
    pub(super) fn callbacks(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let Some((c, bound)) = types.map(Ty::prototype).both().map(Sides::split) else { return };
        let is_bare = |it: &Prototype| it.params.is_empty() && it.result.is_none();
        if !is_bare(c) || is_bare(bound) || bound.convention != Convention::C {
            self.functions(at, types, NO_NAMES, Caller::Either);
        } else {
            self.report(at, Rule::BareCallback, Sides::new(Fact::Nothing, Fact::Nothing));
        }
    }

    pub(super) fn functions(
        &mut self,
        at: &At,
        types: Sides<Ty<'a>>,
        names: Sides<&[Param]>,
        caller: Caller,
    ) {
        let Some(prototypes) = types.map(Ty::prototype).both() else {
            return self.mismatch(&at.clone().behind_pointer(), types);
        };
        let (forth, back) = match caller {
            Caller::Bindings => (Flow::ToC, Flow::FromC),
            Caller::C => (Flow::FromC, Flow::ToC),
            Caller::Either => (Flow::Both, Flow::Both),
        };
        if !self.has_usable_conventions(&at.clone().behind_pointer(), prototypes) {
            return;
        }
        let result = &at.value(Step::Result, Role::Result, back);
        // Without parameters on either side, it is taken to have none, as in C23.
        if prototypes.reference.arity == Arity::Unspecified && !prototypes.bindings.params.is_empty() {
            self.give_up(&at.clone().behind_pointer(), Obstacle::NoPrototype);
            // The first parameter may be the pointer through which C returns an aggregate.
            let is_aggregate =
                prototypes.reference.result.is_some_and(|id| is_indirect(types.reference.to(id)));
            if !is_aggregate || prototypes.bindings.result.is_some() {
                self.results(result, types, None, forth);
            }
            return;
        }
        let buffered =
            Side::BOTH.into_iter().find(|&side| writes_out_buffer(types[side], types[side.other()]));
        let params = Sides::from_fn(|side| {
            let declared = prototypes[side].params.iter().skip(usize::from(buffered == Some(side)));
            Vec::from_iter(declared.map(|&id| types[side].to(id)))
        });
        let counts = params.as_ref().map(Vec::len);
        let is_empty = |ty: Ty| {
            ty.is_empty_class() || (self.idioms.omits_empty_params && ty.is_record() && ty.size() == 0)
        };
        let empty = Vec::from_iter((0..counts.reference).filter(|&n| is_empty(params.reference[n])));
        let omitted = if counts.reference == counts.bindings + empty.len() { empty } else { Vec::new() };
        let present = Vec::from_iter((0..counts.reference).filter(|n| !omitted.contains(n)));
        let pair = |(&n, &bound): (&usize, &Ty<'a>)| Sides::new(params.reference[n], bound);
        let arguments = Vec::from_iter(present.iter().zip(&params.bindings).map(pair));
        let addressed = present.iter().zip(&arguments).filter(|(_, pair)| object_behind(**pair).is_some());
        let is_callback = self.owners[at.link.owner.0].entrance.is_some();
        let ids = types.map(|ty| ty.id);
        self.calls.push(RunnableCall {
            link: at.link.clone(),
            types: ids,
            is_callback,
            caller,
            buffered,
            omitted,
            addressed: addressed.map(|(position, _)| *position).collect(),
        });

        let arities =
            prototypes.map(|it| if it.arity == Arity::Variadic { "variadic" } else { "not variadic" });
        if arities.differ() {
            self.report(at, Rule::Variadic, arities.map(Fact::text));
            // The parameters before the `...` still pair up, if the other side has them all.
            let is_cut_short =
                |side: Side| prototypes[side].arity == Arity::Variadic && counts[side] > counts[side.other()];
            if Side::BOTH.into_iter().any(is_cut_short) {
                return;
            }
        } else if present.len() != counts.bindings {
            self.report(at, Rule::ParameterCount, counts.map(|count| Fact::Number(count as i128)));
            return;
        }

        let names = if buffered.is_some() { NO_NAMES } else { names };
        for (&index, &pair) in present.iter().zip(&arguments) {
            let Param { name, len } = names.reference.get(index).cloned().unwrap_or_default();
            let at = &at.value(Step::Argument { index, name }, Role::Argument(index), forth);
            self.note_uncopyable(at, pair.reference);
            match object_behind(pair) {
                Some(object) if is_opaque(object) => {}
                Some(bindings) => self.passed(
                    &at.clone().behind_pointer().part(Step::Target),
                    Sides { bindings, ..pair },
                    None,
                    forth,
                ),
                None => self.passed(at, pair, len, forth),
            }
        }
        if present.len() == counts.reference {
            self.parameter_order(at, &arguments, names);
        }
        self.results(result, types, buffered, forth);
    }

    /// `types` are those of the functions.
    fn results(&mut self, at: &At, types: Sides<Ty<'a>>, buffered: Option<Side>, provider: Flow) {
        let results = Sides::from_fn(|side| match types[side].prototype()? {
            Prototype { params, .. } if buffered == Some(side) => {
                types[side].to(params[0]).unwrapped().pointee()
            }
            Prototype { result, .. } => result.map(|id| types[side].to(id)),
        });
        results.reference.inspect(|ty| self.note_uncopyable(at, *ty));
        match results.both() {
            Some(results) if buffered.is_none() => self.passed(at, results, None, provider),
            Some(results) if !results.any(is_opaque) => self.values(at, results),
            None if results.any(|ty| ty.is_some_and(|ty| ty.size() > 0 && !ty.is_empty_class())) => {
                self.report(at, Rule::MissingResult, results.map(|ty| ty.map_or(Fact::Nothing, Ty::fact)));
            }
            _ => {}
        }
    }

    fn note_uncopyable(&mut self, at: &At, passed: Ty) {
        if passed.node().is_passed_by_address {
            self.give_up(at, Obstacle::NotCopyable(passed.label()));
        }
    }

    /// Reports what keeps two functions from being run against each other at all.
    fn has_usable_conventions(&mut self, at: &At, prototypes: Sides<&Prototype>) -> bool {
        let (c, bound) = prototypes.split();
        match (c.convention, bound.convention) {
            (Convention::C, Convention::Other(name)) => {
                self.report(at, Rule::CallingConvention, Sides::new(Fact::Nothing, Fact::text(name)));
            }
            (Convention::C, Convention::Managed) => {
                self.report(at, Rule::ManagedFunctionPointer, Sides::new(Fact::Nothing, Fact::Nothing));
            }
            (Convention::Other(name), _) => self.give_up(at, Obstacle::Convention(name)),
            _ => return true,
        }
        false
    }

    /// An argument or a result. `provider` says whose stack holds it, if it is passed by pointer.
    fn passed(&mut self, at: &At, types: Sides<Ty<'a>>, len: Option<u64>, provider: Flow) {
        let at = &*at.in_stand_in_if(types.reference.is_stand_in());
        let bare = types.map(Ty::unwrapped);
        let (c, bound) = bare.split();
        self.note_reached(types);
        let (sent, received) = match at.flow {
            Flow::ToC => (bound.size(), c.size()),
            Flow::FromC => (c.size(), bound.size()),
            Flow::Both => (0, 0),
        };
        if types.reference.is_empty_class() && bound.size() == 0 {
            // Neither side passes anything.
        } else if bare.all(|ty| ty.pointee().is_some()) {
            self.pointers(at, bare, len);
        } else if self.idioms.converts_bool && types.bindings.scalar() == Some(Scalar::Bool) {
            // A pointer may be tested for null, but not made of a `bool`.
            let is_tested = c.pointee().is_some() && at.flow == Flow::FromC && sent == received;
            if is_integer(c) && c.size() <= 4 {
                self.narrow(at);
            } else if !is_tested {
                self.mismatch(at, types);
            }
        } else if bare.all(is_integer) && sent < received && received <= 4 {
            // Either is one `i32`, and the sender extends it.
            self.report_types(at, Rule::NarrowInteger, types);
            self.narrow(at);
        } else if self.idioms.truncates_results
            && at.link.role == Some(Role::Result)
            && at.flow == Flow::FromC
            && holds_enum(bare)
        {
            self.narrow(at);
            self.follow(Shared::Enums, at, bare, Step::Type(c.label()));
        } else {
            self.values(at, types);
            if c.is_record() && c.size() == bound.size() {
                self.alignments(at, types, None, provider);
            }
        }
    }
}

impl At {
    fn value(&self, step: Step, role: Role, flow: Flow) -> At {
        At { link: Link { role: Some(role), ..self.part(step).link }, flow, depth: 0, ..*self }
    }
}

/// Whether `function` takes first the pointer through which `other` returns an aggregate.
fn writes_out_buffer(function: Ty, other: Ty) -> bool {
    let (Some(own), Some(others)) = (function.prototype(), other.prototype()) else { return false };
    own.result.is_none()
        && own.params.len() == others.params.len() + 1
        && data_behind(function.to(own.params[0])).is_some()
        && others.result.is_some_and(|result| is_indirect(other.to(result)))
}

/// The target of the pointer that the bindings declare for a parameter which C++ passes by address.
fn object_behind(types: Sides<Ty<'_>>) -> Option<Ty<'_>> {
    let (c, bound) = types.split();
    let target = data_behind(bound).filter(|_| c.node().is_passed_by_address)?;
    // A smart pointer's one field, in a struct of the bindings, is the object itself.
    let is_by_value =
        bound.is_record() && c.unwrapped().pointee().is_some() && !are_related(Sides::new(c, target));
    (!is_by_value).then_some(target)
}

fn data_behind(pointer: Ty<'_>) -> Option<Ty<'_>> {
    pointer.unwrapped().pointee().filter(|target| target.prototype().is_none())
}

/// Whether it may be returned through a pointer.
fn is_indirect(result: Ty) -> bool {
    let ty = result.unwrapped();
    result.node().is_passed_by_address || ty.size() > 8 || ty.is_record() || ty.element().is_some()
}

/// Whether the bindings' integer is narrower than C's enum, and still has room for each enumerator.
fn holds_enum(types: Sides<Ty>) -> bool {
    let (c, bound) = types.split();
    let (Kind::Enum(body), Some(scalar)) = (c.kind(), bound.scalar()) else { return false };
    if !is_integer(bound) || bound.size() >= c.size() || c.size() > 4 {
        return false;
    }
    let count = 1_i128 << (8 * bound.size());
    let least = if scalar.is_signed() { -count / 2 } else { 0 };
    body.variants.iter().all(|(_, value)| (least..least + count).contains(value))
}
