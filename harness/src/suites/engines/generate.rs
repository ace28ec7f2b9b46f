//! The cases of a run. Signatures alternate between the next short list and a seeded long one, so that
//! any count has both. Each goes by every route.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::case::{Case, Held, Nesting, Operand, Route, TYPES, ValueSource};
use super::exit::Exit;
use crate::model::ValueType::{F32, F64, I32, I64, V128};
use crate::model::{ValueType, WasmType};

/// How many lists have up to four types.
const SHORT_LISTS: u32 = 1 + 5 + 25 + 125 + 625;

/// Argument registers run out at 4 to 8 of a class, less the hidden arguments, and at 16 in Pulley.
const LENGTHS: [(usize, usize); 6] = [(0, 3), (3, 10), (3, 10), (7, 13), (13, 18), (0, 40)];
/// The longest lists take more registers than there are.
const DEPTHS: [(usize, usize); 6] = [(0, 0), (1, 1), (1, 2), (1, 4), (2, 5), (0, 20)];
/// Each class of register runs out by itself, so some lists keep to one.
const PALETTES: [&[ValueType]; 8] =
    [&TYPES, &TYPES, &TYPES, &[I32, I64], &[F32, F64, V128], &[F32, F64], &[I32, V128], &[I32]];

/// The cases of the signature at `index`, the same on any machine.
pub fn cases(seed: u64, index: u32) -> Vec<Case> {
    let mut random = Random(ChaCha8Rng::seed_from_u64(seed));
    let first_exit = random.below(Exit::ALL.len()) + index as usize / 2;
    random.0.set_stream(u64::from(index) + 1);
    let is_short = index.is_multiple_of(2) && index / 2 < SHORT_LISTS;
    let signature = if is_short { short(index as usize / 2) } else { random.signature() };
    // Dealt in turn, so that every route soon meets every exit.
    let exits = Exit::ALL.into_iter().cycle().skip(first_exit % Exit::ALL.len()).step_by(7);
    let case = |(route, exit)| Case {
        signature: signature.clone(),
        route,
        exit,
        source: random.pick(&ValueSource::ALL),
        nesting: random.pick(&Nesting::ALL),
        live: random.operands(),
        dropped: random.operands(),
        edge_values: random.below(3) == 0,
    };
    Route::ALL.into_iter().zip(exits).map(case).map(Case::tidied).collect()
}

/// The list at `rank`, shortest first, as the results, and backwards as the parameters.
fn short(mut rank: usize) -> WasmType {
    let mut results = Vec::new();
    while let Some(rest) = rank.checked_sub(1) {
        results.push(TYPES[rest % TYPES.len()]);
        rank = rest / TYPES.len();
    }
    WasmType { params: results.iter().rev().copied().collect(), results }
}

struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn types(&mut self, lengths: &[(usize, usize)]) -> Vec<ValueType> {
        let ((least, most), palette) = (self.pick(lengths), self.pick(&PALETTES));
        (0..least + self.below(most - least + 1)).map(|_| self.pick(palette)).collect()
    }

    fn signature(&mut self) -> WasmType {
        let params = self.types(&LENGTHS);
        if self.below(4) > 0 {
            return WasmType { params, results: self.types(&LENGTHS) };
        }
        // Every parameter can come back, in another place.
        let mut results = params.clone();
        (1..results.len()).for_each(|index| results.swap(index, self.below(index + 1)));
        WasmType { params, results }
    }

    fn operands(&mut self) -> Vec<Operand> {
        let all_alike = [self.pick(&Held::ALL)];
        let ways = self.pick(&[&all_alike[..], &Held::ALL]);
        self.types(&DEPTHS).into_iter().map(|ty| Operand { ty, held: self.pick(ways) }).collect()
    }
}
