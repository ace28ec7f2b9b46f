//! The smaller forms of a case. Each question costs a process, so the boldest steps come first.

use super::case::{Case, Held, Nesting, Operand, Route, TYPES, ValueSource};
use crate::model::{ValueType, WasmType};
use crate::shrink::{Shrink, with_one_changed, without_one};

impl Shrink for Case {
    fn smaller(&self) -> Vec<Case> {
        let WasmType { params, results } = &self.signature;
        let case = || self.clone();
        let typed = |params, results| Case { signature: WasmType { params, results }, ..case() };
        let with_params = |params| typed(params, results.clone());
        let with_results = |results| typed(params.clone(), results);
        let with_live = |live| Case { live, ..case() };
        let with_dropped = |dropped| Case { dropped, ..case() };

        let bare = Case { exit: self.exit, dropped: self.dropped.clone(), ..Case::default() };
        let signature = WasmType { params: Vec::new(), results: results.clone() };
        let mut forms = vec![Case { signature, ..bare }, self.retyped(|_| ValueType::I32)];
        forms.extend(halves(params).map(with_params));
        forms.extend(halves(&self.live).map(with_live));
        forms.extend(halves(results).map(with_results));
        forms.extend(halves(&self.dropped).map(with_dropped));

        forms.extend(before(Route::ALL, self.route).map(|route| Case { route, ..case() }));
        forms.extend(self.exit.simpler().iter().map(|&exit| Case { exit, ..case() }));
        forms.extend(before(Nesting::ALL, self.nesting).map(|nesting| Case { nesting, ..case() }));
        forms.extend(before(ValueSource::ALL, self.source).map(|source| Case { source, ..case() }));
        forms.push(Case { edge_values: false, ..case() });
        // To a branch out of the function, live values are just more results.
        if !self.live.is_empty() {
            let results = self.live.iter().map(|operand| operand.ty).chain(results.iter().copied());
            forms.push(Case { live: Vec::new(), ..with_results(results.collect()) });
        }

        forms.extend(without_one(params).map(with_params));
        forms.extend(without_one(results).map(with_results));
        forms.extend(without_one(&self.live).map(with_live));
        forms.extend(without_one(&self.dropped).map(with_dropped));

        for old in TYPES {
            forms.extend(before(TYPES, old).map(|new| self.retyped(|ty| if ty == old { new } else { ty })));
        }
        let plainer_types = |&ty: &ValueType| before(TYPES, ty).collect();
        forms.extend(with_one_changed(params, plainer_types).map(with_params));
        forms.extend(with_one_changed(results, plainer_types).map(with_results));
        forms.extend(with_one_changed(&self.live, plainer_operands).map(with_live));
        forms.extend(with_one_changed(&self.dropped, plainer_operands).map(with_dropped));
        forms.into_iter().map(Case::tidied).filter(|form| form != self).collect()
    }
}

impl Case {
    /// Whether it has every feature of the shrunk case, and so is likely to fail in the same way.
    pub fn contains(&self, shrunk: &Case) -> bool {
        let has_type = |ty: &ValueType, needed: &ValueType| ty == needed || *needed == ValueType::I32;
        let has_operand =
            |it: &Operand, needed: &Operand| has_type(&it.ty, &needed.ty) && it.held >= needed.held;
        [Route::default(), self.route].contains(&shrunk.route)
            && [ValueSource::default(), self.source].contains(&shrunk.source)
            && [Nesting::default(), self.nesting].contains(&shrunk.nesting)
            && (self.exit == shrunk.exit || self.exit.simpler().contains(&shrunk.exit))
            && (self.edge_values || !shrunk.edge_values)
            && has_in_order(&self.signature.params, &shrunk.signature.params, has_type)
            && has_in_order(&self.signature.results, &shrunk.signature.results, has_type)
            && has_in_order(&self.live, &shrunk.live, has_operand)
            && has_in_order(&self.dropped, &shrunk.dropped, has_operand)
    }

    pub fn retyped(&self, change: impl Fn(ValueType) -> ValueType) -> Case {
        let mut case = self.clone();
        let operands = case.live.iter_mut().chain(&mut case.dropped).map(|operand| &mut operand.ty);
        let types = case.signature.params.iter_mut().chain(&mut case.signature.results).chain(operands);
        types.for_each(|ty| *ty = change(*ty));
        case
    }
}

fn has_in_order<T>(items: &[T], needed: &[T], serves: impl Fn(&T, &T) -> bool) -> bool {
    let mut items = items.iter();
    needed.iter().all(|needed| items.any(|item| serves(item, needed)))
}

fn before<T: PartialEq>(all: impl IntoIterator<Item = T>, this: T) -> impl Iterator<Item = T> {
    all.into_iter().take_while(move |other| *other != this)
}

/// None of the items, then each half.
fn halves<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let (low, high) = items.split_at(items.len() / 2);
    [&[], low, high].into_iter().map(<[T]>::to_vec)
}

fn plainer_operands(&Operand { ty, held }: &Operand) -> Vec<Operand> {
    let otherwise_held = before(Held::ALL, held).map(|held| Operand { ty, held });
    otherwise_held.chain(before(TYPES, ty).map(|ty| Operand { ty, held })).collect()
}
