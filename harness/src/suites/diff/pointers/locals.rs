//! The values of a function's locals, along its forward branches. A loop is read as if it ran once.

use wasmparser::Operator;

use super::flow::{DataFlow, FlowValue};

/// How many locals are carried along a branch. Compilers give low indices to those that they use most.
const MAX_CARRIED: usize = 64;

pub struct Locals {
    /// It grows as locals are assigned.
    values: Vec<FlowValue>,
    /// The open ones, with the innermost last.
    blocks: Vec<Block>,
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
    pub fn new(parameters: Vec<FlowValue>) -> Locals {
        Locals { values: parameters, blocks: Vec::new() }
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
    pub fn follow(&mut self, operator: &Operator<'_>, is_reachable: bool, flow: &mut DataFlow) {
        match operator {
            Operator::Block { .. } | Operator::Try { .. } | Operator::TryTable { .. } => {
                self.blocks.push(Block::default());
            }
            Operator::Loop { .. } => self.blocks.push(Block { is_loop: true, ..Block::default() }),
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

fn carried(values: &[FlowValue]) -> &[FlowValue] {
    &values[..values.len().min(MAX_CARRIED)]
}

fn merge(values: &mut Vec<FlowValue>, others: &[FlowValue], flow: &mut DataFlow) {
    values.resize(values.len().max(others.len()), FlowValue::Unknown);
    values.iter_mut().zip(others).for_each(|(value, &other)| *value = flow.either(*value, other));
}
