//! One call to be run between two sets of declarations: a function, a callback or a bitfield.

use std::sync::Arc;

use super::compare::{Bitfield, Call, Caller};
use super::front_end::{ProbeRequest, Probed, Written};
use super::graph::{Arity, Kind, Ty};
use super::layouts::Layouts;
use super::matching::Match;
use super::sides::Sides;
use crate::model::limits::{Limit, MAX_VALUE};
use crate::model::{Layout, Scalar, Signature, Type};
use crate::probe::{Function, Place, Role};

pub struct Plan {
    /// A declaration that has it or reaches it.
    pub matched: Match,
    probed: [Probed; 2],
    /// As each side declares it.
    pub functions: [Function; 2],
    /// With the values that both sides allow.
    pub shared: Function,
    /// Set where an integer widens on its way, so that only the real caller can make the call.
    pub only_caller: Option<usize>,
}

pub struct Planner<'a> {
    sides: Sides<'a>,
    layouts: [Layouts; 2],
}

/// The values of a call, by their roles.
type Values = Vec<(Role, Arc<Layout>)>;

impl<'a> Planner<'a> {
    pub fn new(sides: Sides<'a>) -> Planner<'a> {
        Planner { sides, layouts: sides.0.map(|side| Layouts::new(side.front_end.toolchain().target())) }
    }

    /// `narrower` has the roles in which one side has fewer valid values. The error is the reason to skip it.
    pub fn call(&mut self, matched: Match, call: &Call, narrower: &[Role]) -> Result<Option<Plan>, String> {
        let types = self.sides.types(call.types);
        let mut values = [self.values(0, types[0], call)?, self.values(1, types[1], call)?];
        for &position in &call.omitted {
            let empty = values[0][position].clone();
            values[1].insert(position, empty);
            let params = values[1].iter_mut().enumerate().filter(|(_, (role, _))| *role != Role::Result);
            params.for_each(|(n, (role, _))| *role = Role::Argument(n));
        }
        if let Some(side) = call.buffered {
            let result = values[1 - side].last().cloned();
            values[side].extend(result);
        }
        let mut functions = at_shared_places(&values)?;
        for (side, function) in functions.iter_mut().enumerate() {
            let is_buffered = call.buffered == Some(side);
            let variadic = types[side].prototype().filter(|it| it.arity == Arity::Variadic);
            function.fixed = variadic.map(|it| it.params.len() - usize::from(is_buffered));
            function.buffer = is_buffered.then_some(0);
        }

        let (mut shared, mut only_caller) = (functions[0].clone(), None);
        for ours in
            shared.params.iter_mut().chain(&mut shared.result).filter(|it| narrower.contains(&it.role))
        {
            let Some(theirs) = functions[1].places().find(|it| it.role == ours.role) else { continue };
            ours.layout = match self.widened([ours, theirs]) {
                Some(layout) => {
                    only_caller = Some(usize::from(call.caller == Caller::Bindings));
                    layout
                }
                None => theirs.layout.clone(),
            };
        }
        if self.sides.0[1].front_end.idioms().converts_bool {
            let Function { params, result, .. } = &mut functions[1];
            for place in
                params.iter_mut().chain(result).filter(|it| it.layout.ty == Type::Scalar(Scalar::Bool))
            {
                let met = shared.places().find(|it| it.role == place.role && it.layout.size <= 4);
                place.layout = met.unwrap_or(place).layout.clone();
            }
        }
        let probed = call.types.map(if call.is_callback { Probed::Callback } else { Probed::Function });
        self.writable(Plan { matched, probed, functions, shared, only_caller })
    }

    pub fn bitfield(
        &self,
        matched: Match,
        Bitfield { records, member, .. }: &Bitfield,
    ) -> Result<Option<Plan>, String> {
        let (record, layouts) = (self.sides.types(*records)[0], &self.layouts[0]);
        let (ty, bits) = (record.to(member.ty), member.bits(record));
        let width = bits.end - bits.start;
        if width > 64 || record.size() > MAX_VALUE {
            return Err(format!(
                "it is wider than 64 bits, or in a type that is past the limit of {}",
                Limit::Value
            ));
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
        let [mut shared, _] = at_shared_places(&[values.clone(), values])?;
        shared.params.iter_mut().for_each(|place| place.tests_copy = false);
        let probed =
            records.map(|record| Probed::Bitfield { record, name: member.name.clone(), bits: bits.clone() });
        self.writable(Plan {
            matched,
            probed,
            functions: [shared.clone(), shared.clone()],
            shared,
            only_caller: None,
        })
    }

    fn writable(&self, plan: Plan) -> Result<Option<Plan>, String> {
        let is_written = plan.write(self.sides, 1, 0)?.is_some() && plan.write(self.sides, 0, 0)?.is_some();
        Ok(is_written.then_some(plan))
    }

    /// The arguments, variadic ones included, and the result unless the side writes out a pointer to it.
    fn values(&mut self, side: usize, function: Ty, call: &Call) -> Result<Values, String> {
        let (layouts, prototype) =
            (&mut self.layouts[side], function.prototype().ok_or("it is not a function")?);
        let mut layout = |&id| match function.to(id) {
            ty if side == 0 && matches!(ty.kind(), Kind::Incomplete) => {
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
            crate::model::Parts::Enum { variants, .. } => {
                let named = variants.iter().enumerate().map(|(n, it)| (format!("V{n}"), it.discriminant));
                self.layouts[0].one_of("Widened", received, &Vec::from_iter(named))
            }
            _ => self.layouts[0].narrowed(
                received,
                if sent == Scalar::Bool { 1 } else { 8 * narrow.size },
                sent.is_signed(),
            ),
        })
    }
}

impl Plan {
    pub fn write(&self, sides: Sides, side: usize, number: usize) -> Result<Option<Written>, String> {
        let (item, probed, function) = (self.matched.items[side], &self.probed[side], &self.functions[side]);
        sides.0[side]
            .front_end
            .write(sides.0[side].measured, &ProbeRequest { number, item, probed, function })
    }

    /// As C declares it.
    pub fn signature(&self) -> Signature {
        let function = &self.functions[0];
        let params = function.params.iter().map(|place| place.layout.ty.clone());
        let result = function.result.as_ref().map(|place| place.layout.ty.clone());
        Signature { fixed: function.fixed, ..Signature::native(params, result) }
    }
}

fn at_shared_places(values: &[Values; 2]) -> Result<[Function; 2], String> {
    Function::at_shared_places(values).map_err(|error| error.to_string())
}
