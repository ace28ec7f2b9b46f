//! Layouts as a compiler reports them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::call::{Disagreement, Guest, number};
use crate::model::{Layout, Measures, Parts, Placed, PlacedVariant, Result, Scalar, Target};
use crate::probe::{Function, LAYOUTS, Place, TypeKey, TypeTable};

/// Holds only what differs from our prediction, which is nearly always nothing.
#[derive(Default)]
pub struct Reported(HashMap<TypeKey, Measures>);

impl Reported {
    /// `None` if the module has no report.
    pub fn read(
        guest: &mut Guest,
        module: usize,
        types: &TypeTable,
        target: Target,
    ) -> Result<Option<Reported>> {
        let mut reported = Reported::default();
        if types.report_len() == 0 {
            return Ok(Some(reported));
        }
        let Some(address) = guest.address_of(module, LAYOUTS)? else { return Ok(None) };
        let Ok(table) = guest.read(address, types.report_len() as u64 * target.pointer_size) else {
            return Ok(None);
        };
        let mut numbers = table.chunks(target.pointer_size as usize).map(|bytes| number(bytes) as u64);
        for layout in types.measured() {
            let predicted = Measures::predicted(layout);
            let Some((size, align)) = numbers.next().zip(numbers.next()) else { return Ok(None) };
            let measures =
                Measures { size, align, offsets: numbers.by_ref().take(predicted.offsets.len()).collect() };
            if measures != predicted {
                reported.0.insert(TypeKey::of(layout), measures);
            }
        }
        Ok(Some(reported))
    }

    /// Without the types that only other functions of the batch declare.
    pub fn within(&self, function: &Function) -> Reported {
        if self.0.is_empty() {
            return Reported::default();
        }
        let types = function.type_table();
        let keys = types.measured().map(|layout| TypeKey::of(layout));
        Reported(keys.filter_map(|key| Some((key.clone(), self.0.get(&key)?.clone()))).collect())
    }

    pub fn of(&self, layout: &Layout) -> Measures {
        self.0.get(&TypeKey::of(layout)).cloned().unwrap_or_else(|| Measures::predicted(layout))
    }

    pub fn against(&self, other: &Reported, function: &Function) -> Option<Disagreement> {
        if self.0.is_empty() && other.0.is_empty() {
            return None;
        }
        let types = function.type_table();
        let layout = types.measured().find(|layout| self.of(layout) != other.of(layout))?;
        Some(Disagreement { layout: layout.clone(), measures: [self.of(layout), other.of(layout)] })
    }

    /// Whether the two differ on a type, or on one that it holds.
    pub fn differs_within(&self, other: &Reported, layout: &Arc<Layout>) -> bool {
        TypeTable::of([layout]).measured().any(|layout| self.of(layout) != other.of(layout))
    }

    /// The function as this compiler lays it out, if that is not as predicted. Two compilers that agree
    /// with each other are then judged by their own layout, not by ours.
    pub fn relaid(&self, function: &Function) -> Option<Function> {
        self.against(&Reported::default(), function)?;
        let mut done = HashMap::new();
        let mut place =
            |place: &Place| Place { layout: self.relay_out(&place.layout, &mut done), ..place.clone() };
        let params = function.params.iter().map(&mut place).collect();
        Some(Function { params, result: function.result.as_ref().map(place), ..function.clone() })
    }

    fn relay_out(&self, layout: &Layout, done: &mut HashMap<TypeKey, Arc<Layout>>) -> Arc<Layout> {
        let key = TypeKey::of(layout);
        if let Some(layout) = done.get(&key) {
            return layout.clone();
        }
        let Measures { mut size, mut align, offsets } = self.of(layout);
        let mut offsets = offsets.into_iter();
        let mut place = |fields: &[Placed]| -> Vec<Placed> {
            let field = |field: &Placed| Placed {
                name: field.name.clone(),
                offset: offsets.next().unwrap_or(field.offset),
                layout: self.relay_out(&field.layout, done),
            };
            fields.iter().map(field).collect()
        };
        let parts = match &layout.parts {
            Parts::Leaf => Parts::Leaf,
            Parts::Struct(fields) => Parts::Struct(place(fields)),
            Parts::Union(members) => Parts::Union(place(members)),
            Parts::Enum { tag, variants } => {
                let variant = |it: &PlacedVariant| PlacedVariant {
                    discriminant: it.discriminant,
                    fields: place(&it.fields),
                };
                let variants: Vec<_> = variants.iter().map(variant).collect();
                let tag = match tag.decl() {
                    Some(_) => self.relay_out(tag, done),
                    None if size < tag.size => {
                        // A short enum is signed only if it has to be.
                        let is_signed = variants.iter().any(|it| it.discriminant < 0);
                        let ty = if is_signed { Scalar::I32 } else { Scalar::U32 }.into();
                        Arc::new(Layout { ty, size, align: size, parts: Parts::Leaf })
                    }
                    None => tag.clone(),
                };
                Parts::Enum { tag, variants }
            }
            Parts::Array { element, len } => {
                let element = self.relay_out(element, done);
                (size, align) = (element.size.saturating_mul(*len), element.align);
                Parts::Array { element, len: *len }
            }
        };
        let relaid = Arc::new(Layout { ty: layout.ty.clone(), size, align: align.max(1), parts });
        done.insert(key, relaid.clone());
        relaid
    }
}
