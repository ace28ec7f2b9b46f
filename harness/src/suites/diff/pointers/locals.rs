//! The values of a function's locals, along its forward branches. A loop is read as if it ran once, except
//! that a local which it steps through an array may be at any element.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use wasmparser::{FunctionBody, Operator, Result};

use super::flow::{DataFlow, FlowValue};

/// How many locals are carried along a branch. Compilers give low indices to those that they use most.
const MAX_CARRIED: usize = 64;
/// The sizes of elements that may hold a pointer. Other steps are those of counters.
const STRIDES: RangeInclusive<i64> = 4..=1024;

pub struct Locals {
    /// It grows as locals are assigned.
    values: Vec<FlowValue>,
    /// The open ones, with the innermost last.
    blocks: Vec<Block>,
    /// For the loop at each offset, the locals that it steps, with their strides.
    steps: HashMap<usize, Vec<(u32, u64)>>,
}

#[derive(Default)]
struct Block {
    is_loop: bool,
    /// Of an `if` whose `else` has not started: the values with which it was entered.
    skipping: Option<Vec<FlowValue>>,
    /// The values with which branches arrive at its end.
    arriving: Option<Vec<FlowValue>>,
}

impl Locals {
    pub fn new(parameters: Vec<FlowValue>, body: &FunctionBody<'_>) -> Result<Locals> {
        Ok(Locals { values: parameters, blocks: Vec::new(), steps: steps(body)? })
    }

    pub fn get(&self, local: u32) -> Option<FlowValue> {
        self.values.get(local as usize).copied()
    }

    pub fn set(&mut self, local: u32, value: FlowValue) {
        let local = local as usize;
        self.values.resize(self.values.len().max(local + 1), FlowValue::Unknown);
        self.values[local] = value;
    }

    /// Takes account of an operator that opens, leaves or ends a block.
    pub fn follow(
        &mut self,
        operator: &Operator<'_>,
        offset: usize,
        is_reachable: bool,
        flow: &mut DataFlow,
    ) {
        match operator {
            Operator::Block { .. } | Operator::Try { .. } | Operator::TryTable { .. } => {
                self.blocks.push(Block::default());
            }
            Operator::Loop { .. } => {
                self.blocks.push(Block { is_loop: true, ..Block::default() });
                for (local, stride) in self.steps.remove(&offset).unwrap_or_default() {
                    if let Some(first) = self.get(local).filter(|&it| it != FlowValue::Unknown) {
                        self.set(
                            local,
                            FlowValue::Sum(flow.keep(first), flow.keep(FlowValue::Multiple(stride))),
                        );
                    }
                }
            }
            Operator::If { .. } => {
                let skipping = Some(carried(&self.values).to_vec());
                self.blocks.push(Block { skipping, ..Block::default() });
            }
            Operator::Br { relative_depth } | Operator::BrIf { relative_depth } if is_reachable => {
                self.branch(*relative_depth, flow);
            }
            Operator::BrTable { targets } if is_reachable => {
                let depths = targets.targets().map_while(Result::ok).chain([targets.default()]);
                depths.for_each(|depth| self.branch(depth, flow));
            }
            Operator::Else | Operator::Catch { .. } | Operator::CatchAll => {
                if is_reachable {
                    self.branch(0, flow);
                }
                self.values = self.blocks.last_mut().and_then(|it| it.skipping.take()).unwrap_or_default();
            }
            Operator::End | Operator::Delegate { .. } => {
                if !is_reachable {
                    self.values.clear();
                }
                let Block { skipping, arriving, .. } = self.blocks.pop().unwrap_or_default();
                skipping.iter().chain(&arriving).for_each(|other| merge(&mut self.values, other, flow));
            }
            _ => {}
        }
    }

    fn branch(&mut self, depth: u32, flow: &mut DataFlow) {
        if let Some(block) = self.blocks.iter_mut().nth_back(depth as usize).filter(|block| !block.is_loop) {
            merge(block.arriving.get_or_insert_default(), carried(&self.values), flow);
        }
    }
}

/// Finds each `x += constant`, and gives it to the innermost loop.
fn steps(body: &FunctionBody<'_>) -> Result<HashMap<usize, Vec<(u32, u64)>>> {
    #[derive(Clone, Copy)]
    enum Seen {
        Nothing,
        Local(u32),
        Stride(u32, i64),
        Sum(u32, i64),
    }
    let (mut steps, mut seen) = (HashMap::<_, Vec<_>>::new(), Seen::Nothing);
    // For each open block, the offset of the innermost loop.
    let mut loops = Vec::new();
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        let innermost = loops.last().copied().flatten();
        match operator {
            Operator::Loop { .. } => loops.push(Some(offset)),
            Operator::Block { .. }
            | Operator::If { .. }
            | Operator::Try { .. }
            | Operator::TryTable { .. } => {
                loops.push(innermost);
            }
            Operator::End | Operator::Delegate { .. } => _ = loops.pop(),
            _ => {}
        }
        seen = match (seen, operator) {
            (_, Operator::LocalGet { local_index }) => Seen::Local(local_index),
            (Seen::Local(local), Operator::I32Const { value }) => Seen::Stride(local, value.into()),
            (Seen::Local(local), Operator::I64Const { value }) => Seen::Stride(local, value),
            (Seen::Stride(local, stride), Operator::I32Add | Operator::I64Add) => Seen::Sum(local, stride),
            (
                Seen::Sum(local, stride),
                Operator::LocalSet { local_index } | Operator::LocalTee { local_index },
            ) => {
                if let Some(start) = innermost.filter(|_| local == local_index && STRIDES.contains(&stride)) {
                    steps.entry(start).or_default().push((local, stride.cast_unsigned()));
                }
                Seen::Nothing
            }
            _ => Seen::Nothing,
        };
    }
    Ok(steps)
}

fn carried(values: &[FlowValue]) -> &[FlowValue] {
    &values[..values.len().min(MAX_CARRIED)]
}

fn merge(values: &mut Vec<FlowValue>, others: &[FlowValue], flow: &mut DataFlow) {
    values.resize(values.len().max(others.len()), FlowValue::Unknown);
    values.iter_mut().zip(others).for_each(|(value, &other)| *value = flow.either(*value, other));
}
