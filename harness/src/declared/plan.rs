//! One call to be run between two sets of declarations: a function, a callback or a bitfield.

use std::sync::Arc;

use super::compare::{Bitfield, Caller, RunnableCall};
use super::front_end::{ProbeRequest, Probed, Written};
use super::graph::{Arity, Kind, Ty};
use super::layouts::LayoutConverter;
use super::sides::{Matched, Surveyed};
use crate::finding::{self, Side, Sides};
use crate::model::limits::{Limit, MAX_VALUE};
use crate::model::{
    Layout, Location, Origin, Parts, Pointer, Scalar, Shape, Signature, Source, Subject, Type,
};
use crate::probe::{Function, Place, Role};

pub struct Plan<'a> {
    /// A declaration that has it or reaches it.
    matched: Matched<'a>,
    probed: Sides<Probed>,
    /// As each side declares it.
    pub functions: Sides<Function>,
    omitted: Vec<usize>,
    /// With the values that both sides allow.
    pub shared: Function,
    /// Set where an integer widens on its way, so that only the real caller can make the call.
    pub only_caller: Option<Side>,
    /// Whether its values have an error, which makes a call between the two sides pointless.
    pub has_conflict: bool,
    /// As C declares it.
    pub subject: Subject,
    pub call: finding::Call,
}

pub enum NoProbe {
    /// One side declares nothing to probe, as when bindings offer no way to read a bitfield.
    Nothing,
    /// The reason to skip it.
    Because(String),
}

pub struct Planner {
    layouts: Sides<LayoutConverter>,
}

/// The values of a call, by their roles.
type Values = Vec<(Role, Arc<Layout>)>;

impl Planner {
    pub fn new(sides: Sides<Surveyed>) -> Planner {
        Planner { layouts: sides.map(|side| LayoutConverter::new(side.front_end.toolchain().target())) }
    }

    /// `narrower` has the roles in which one side has fewer valid values.
    pub fn call<'a>(
        &mut self,
        matched: Matched<'a>,
        call: &RunnableCall,
        narrower: &[Role],
        has_conflict: bool,
    ) -> Result<Plan<'a>, NoProbe> {
        let types = matched.sides.types(call.types);
        let mut values =
            Sides::new(self.values(Side::Reference, types, call)?, self.values(Side::Bindings, types, call)?);
        for &position in &call.omitted {
            values.bindings.insert(position, values.reference[position].clone());
            let params =
                values.bindings.iter_mut().enumerate().filter(|(_, (role, _))| *role != Role::Result);
            params.for_each(|(n, (role, _))| *role = Role::Argument(n));
        }
        for &position in &call.addressed {
            values.reference[position].1 = self.layouts.reference.leaf(&Type::Pointer(Pointer::Raw));
        }
        // An empty class has a byte that is never passed, so bindings need not have it.
        for (role, layout) in &values.reference {
            let is_empty =
                matches!(&layout.parts, Parts::Struct(fields) if fields.is_empty()) && layout.size == 1;
            let bound = values.bindings.iter_mut().find(|it| is_empty && it.0 == *role && it.1.size == 0);
            bound.into_iter().for_each(|it| it.1 = layout.clone());
        }
        if let Some(side) = call.buffered {
            let result = values[side.other()].last().cloned();
            values[side].extend(result);
        }
        let mut functions = at_shared_places(values)?;
        for side in Side::BOTH {
            let is_buffered = call.buffered == Some(side);
            let variadic = types[side].prototype().filter(|it| it.arity == Arity::Variadic);
            functions[side].fixed = variadic.map(|it| it.params.len() - usize::from(is_buffered));
            functions[side].buffer = is_buffered.then_some(0);
            functions[side].is_callback = call.is_callback;
        }

        let (mut shared, mut only_caller) = (functions.reference.clone(), None);
        for place in
            shared.params.iter_mut().chain(&mut shared.result).filter(|it| narrower.contains(&it.role))
        {
            let Some(bound) = functions.bindings.places().find(|it| it.role == place.role) else { continue };
            place.layout = match self.widened([place, bound]) {
                Some(layout) => {
                    only_caller =
                        Some(if call.caller == Caller::Bindings { Side::Bindings } else { Side::Reference });
                    layout
                }
                None => bound.layout.clone(),
            };
        }
        if matched.sides.bindings.front_end.idioms().converts_bool {
            let Function { params, result, .. } = &mut functions.bindings;
            for place in
                params.iter_mut().chain(result).filter(|it| it.layout.ty == Type::Scalar(Scalar::Bool))
            {
                let met = shared.places().find(|it| it.role == place.role && it.layout.size <= 4);
                place.layout = met.unwrap_or(place).layout.clone();
            }
        }
        if let Some((own, met)) = functions.bindings.result.as_mut().zip(shared.result.as_ref())
            && matched.sides.bindings.front_end.idioms().truncates_results
            && narrower.contains(&Role::Result)
            && own.layout.size < met.layout.size
        {
            own.layout = met.layout.clone();
        }
        let probed = call.types.map(if call.is_callback { Probed::Callback } else { Probed::Function });
        let omitted = call.omitted.clone();
        Ok(Plan { omitted, shared, only_caller, has_conflict, ..Plan::new(matched, probed, functions)? })
    }

    pub fn bitfield<'a>(
        &self,
        matched: Matched<'a>,
        Bitfield { records, member, .. }: &Bitfield,
    ) -> Result<Plan<'a>, NoProbe> {
        let (record, layouts) = (matched.sides.types(*records).reference, &self.layouts.reference);
        let (ty, bits) = (record.to(member.ty), member.bits(record));
        let width = bits.end - bits.start;
        if width > 64 || record.size() > MAX_VALUE {
            return Err(format!(
                "it is wider than 64 bits, or in a type that is past the limit of {}",
                Limit::Value
            )
            .into());
        }
        let is_signed = ty.scalar().is_some_and(Scalar::is_signed);
        let fits = |(_, value): &&(String, i128)| (0..1 << (width - u64::from(is_signed))).contains(value);
        let number = match ty.kind() {
            Kind::Enum(body) if body.variants.iter().any(|it| fits(&it)) => layouts.one_of(
                "Bits",
                Scalar::I64,
                &Vec::from_iter(body.variants.iter().filter(fits).cloned()),
            ),
            _ => layouts.narrowed(Scalar::I64, width, is_signed),
        };
        let whole = layouts.bytes(record.size(), record.node().align.unwrap_or(1));
        let values = vec![(Role::Argument(0), number), (Role::Argument(1), whole)];
        let mut function = at_shared_places(Sides::new(values.clone(), values))?.reference;
        function.params.iter_mut().for_each(|place| place.tests_copy = false);
        let probed =
            records.map(|record| Probed::Bitfield { record, name: member.name.clone(), bits: bits.clone() });
        Plan::new(matched, probed, Sides::new(function.clone(), function))
    }

    /// The arguments, variadic ones included, and the result unless the side writes out a pointer to it.
    fn values(&mut self, side: Side, functions: Sides<Ty>, call: &RunnableCall) -> Result<Values, String> {
        let function = functions[side];
        let (layouts, prototype) =
            (&mut self.layouts[side], function.prototype().ok_or("it is not a function")?);
        let mut layout = |&id| match function.to(id) {
            ty if side == Side::Reference && matches!(ty.kind(), Kind::Incomplete) => {
                Err(format!("it passes {} by value, which the header never defines", ty.label()))
            }
            ty => layouts.of(ty).map_err(|limit| format!("{} is past the limit of {limit}", ty.label())),
        };
        let declared = prototype.params.iter().skip(usize::from(call.buffered == Some(side)));
        let mut params: Vec<_> = declared.map(&mut layout).collect::<Result<_, _>>()?;
        let result = prototype.result.as_ref().map(layout).transpose()?;
        let is_variadic = prototype.arity == Arity::Variadic;
        params.extend(Signature::PROMOTED.iter().filter(|_| is_variadic).map(|ty| layouts.leaf(ty)));
        let params = params.into_iter().enumerate().map(|(n, layout)| (Role::Argument(n), layout));
        Ok(params.chain(result.map(|layout| (Role::Result, layout))).collect())
    }

    /// For integers of two sizes: the larger, with only the values of the smaller.
    fn widened(&self, mut places: [&Place; 2]) -> Option<Arc<Layout>> {
        places.sort_by_key(|place| place.layout.size);
        let [narrow, wide] = places.map(|place| place.layout.unwrapped());
        let (sent, received) = narrow.integer().zip(wide.integer()).filter(|_| narrow.size < wide.size)?;
        Some(match &narrow.parts {
            Parts::Enum { variants, .. } => {
                let named = variants.iter().enumerate().map(|(n, it)| (format!("V{n}"), it.discriminant));
                self.layouts.reference.one_of("Widened", received, &Vec::from_iter(named))
            }
            _ => self.layouts.reference.narrowed(
                received,
                if sent == Scalar::Bool { 1 } else { 8 * narrow.size },
                sent.is_signed(),
            ),
        })
    }
}

impl<'a> Plan<'a> {
    /// Fails unless both sides can write its probe.
    fn new(
        matched: Matched<'a>,
        probed: Sides<Probed>,
        functions: Sides<Function>,
    ) -> Result<Plan<'a>, NoProbe> {
        let shared = functions.reference.clone();
        let params = shared.params.iter().map(|place| place.layout.ty.clone());
        let result = shared.result.as_ref().map(|place| place.layout.ty.clone());
        let signature = Signature { fixed: shared.fixed, ..Signature::native(params, result) };
        let name = match probed.reference {
            Probed::Function(_) => matched.name(),
            Probed::Callback(_) => "a callback",
            Probed::Bitfield { .. } => "a bitfield",
        };
        let location = matched.items().reference.location.clone().unwrap_or_else(command_line);
        let subject = Subject { name: name.to_owned(), location, shape: Shape::Function(signature.clone()) };
        let call = finding::Call { arrangement: None, signature: Arc::new(signature) };
        let plan = Plan {
            matched,
            probed,
            functions,
            omitted: Vec::new(),
            shared,
            only_caller: None,
            has_conflict: false,
            subject,
            call,
        };
        plan.write(Side::Bindings, 0)?;
        plan.write(Side::Reference, 0)?;
        Ok(plan)
    }

    /// Unlike a function's probe, a callback's means the same in every scope.
    pub fn callback_texts(&self) -> Option<Sides<String>> {
        let Probed::Callback(_) = self.probed.reference else { return None };
        Sides::from_fn(|side| Some(self.write(side, 0).ok()?.insertion.text)).both()
    }

    pub fn write(&self, side: Side, number: usize) -> Result<Written, NoProbe> {
        let (item, probed, function) =
            (self.matched.positions[side], &self.probed[side], &self.functions[side]);
        let Surveyed { front_end, measured } = self.matched.sides[side];
        let request = ProbeRequest { number, item, probed, function, omitted: &self.omitted };
        front_end.write(measured, &request)?.ok_or(NoProbe::Nothing)
    }
}

impl From<String> for NoProbe {
    fn from(reason: String) -> NoProbe {
        NoProbe::Because(reason)
    }
}

fn at_shared_places(values: Sides<Values>) -> Result<Sides<Function>, String> {
    let [reference, bindings] =
        Function::at_shared_places(&values.split().into()).map_err(|error| error.to_string())?;
    Ok(Sides { reference, bindings })
}

/// The place of a declaration that no file has.
fn command_line() -> Location {
    let source = Source { name: "<command line>".to_owned(), text: String::new(), origin: Origin::User };
    Location { source: Arc::new(source), span: 0..0 }
}
