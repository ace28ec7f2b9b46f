//! The language of the pin model: what a program means, random programs, and smaller ones.
//!
//! A method has reference variables `a` to `f`, and one pointer `p` to such a variable. As in C#, each is
//! assigned before it is read. A program's result is a digest of every object that it makes or uses.

use std::fmt;

use crate::model::{Generator, Target};
use crate::shrink::{Shrink, with_one_changed, without_one};

pub type Variable = u8;

pub const VARIABLES: Variable = 6;
/// Stands for `p` among the variables that are assigned.
const POINTER: Variable = VARIABLES;
pub const PASSES: i32 = 3;
/// Each step multiplies the digest by this, then adds an object's value or, to make one, this again.
pub const MIX: i32 = 0x0100_0193;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// `a = new`, which is where a collection happens.
    New(Variable),
    /// `a = b`
    Move(Variable, Variable),
    /// `p = &a`
    Address(Variable),
    /// `*p = a`
    Store(Variable),
    /// Reads the object.
    Use(Variable),
    /// The callee is written in place. It gets copies of `p` and of these variables, under the same names.
    Call(Vec<Variable>, Block),
    /// Runs [`PASSES`] times.
    Loop(Block),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block(pub Vec<Statement>);

impl Statement {
    pub fn target(&self) -> Option<Variable> {
        match *self {
            Statement::New(target) | Statement::Move(target, _) => Some(target),
            _ => None,
        }
    }
}

impl Block {
    /// Every statement of one method, with whether it is in a loop.
    pub fn flattened(&self) -> Vec<(&Statement, bool)> {
        let mut all = Vec::new();
        for statement in &self.0 {
            all.push((statement, false));
            if let Statement::Loop(body) = statement {
                all.extend(body.flattened().into_iter().map(|(inner, _)| (inner, true)));
            }
        }
        all
    }

    pub fn size(&self) -> usize {
        let inner = |statement: &Statement| match statement {
            Statement::Call(_, body) | Statement::Loop(body) => body.size(),
            _ => 0,
        };
        self.0.len() + self.0.iter().map(inner).sum::<usize>()
    }

    /// The result, with no heap and no collector. `None` if something is read before it is assigned.
    pub fn interpret(&self) -> Option<i32> {
        let (mut stack, mut digest) = (vec![None; VARIABLES.into()], 0);
        self.execute(&mut stack, &mut None, &mut digest).map(|()| digest)
    }

    /// The stack holds the value of each variable's object, for every method that is running.
    fn execute(&self, stack: &mut Vec<Option<i32>>, p: &mut Option<usize>, digest: &mut i32) -> Option<()> {
        let frame = stack.len() - usize::from(VARIABLES);
        let at = |variable: &Variable| frame + usize::from(*variable);
        for statement in &self.0 {
            match statement {
                Statement::New(target) => {
                    *digest = digest.wrapping_mul(MIX).wrapping_add(MIX);
                    stack[at(target)] = Some(*digest);
                }
                Statement::Move(target, source) => stack[at(target)] = Some(stack[at(source)]?),
                Statement::Address(variable) => *p = Some(stack[at(variable)].map(|_| at(variable))?),
                Statement::Store(source) => stack[(*p)?] = Some(stack[at(source)]?),
                Statement::Use(source) => *digest = digest.wrapping_mul(MIX).wrapping_add(stack[at(source)]?),
                Statement::Call(arguments, body) => {
                    let mut callee = vec![None; VARIABLES.into()];
                    for argument in arguments {
                        callee[usize::from(*argument)] = Some(stack[at(argument)]?);
                    }
                    stack.extend(callee);
                    body.execute(stack, &mut p.clone(), digest)?;
                    stack.truncate(at(&VARIABLES));
                }
                Statement::Loop(body) => (0..PASSES).try_for_each(|_| body.execute(stack, p, digest))?,
            }
        }
        Some(())
    }

    pub fn seeded(seed: u64) -> Block {
        let mut random = Generator::new(seed, Target::WASM32);
        let mut program = Block::random(&mut random, &mut vec![0], 2);
        program.0.insert(0, Statement::New(0));
        program
    }

    /// It reads only what is `assigned`. Moves and stores lean to the newest variable, as the holes do.
    fn random(random: &mut Generator, assigned: &mut Vec<Variable>, depth: u32) -> Block {
        let mut statements = Vec::new();
        for _ in 0..4 + random.below(5) {
            let known: Vec<_> = assigned.iter().copied().filter(|&it| it != POINTER).collect();
            let mut pick = || known[random.below(known.len() as u64) as usize];
            let (source, other) = (pick(), pick());
            let fresh = (0..VARIABLES).find(|it| !known.contains(it)).unwrap_or(other);
            let statement = match random.below(if depth > 0 { 24 } else { 20 }) {
                0..4 => Statement::New(fresh),
                4..6 => Statement::New(other),
                6 => Statement::Move(fresh, source),
                7..9 => Statement::Move(other, source),
                9..11 => Statement::Move(other, known[known.len() - 1]),
                11..14 if assigned.contains(&POINTER) => Statement::Store(known[known.len() - 1]),
                11..13 => Statement::Address(source),
                13 | 15..20 => Statement::Use(source),
                14 => Statement::Address(source),
                20..22 => Statement::Loop(Block::random(random, assigned, depth - 1)),
                _ => {
                    let arguments = if source == other { vec![source] } else { vec![source, other] };
                    let mut passed = arguments.clone();
                    passed.extend(assigned.iter().find(|&&it| it == POINTER));
                    Statement::Call(arguments, Block::random(random, &mut passed, depth - 1))
                }
            };
            let target = statement.target().or(matches!(statement, Statement::Address(_)).then_some(POINTER));
            assigned.extend(target.filter(|it| !assigned.contains(it)));
            statements.push(statement);
        }
        Block(statements)
    }

    /// Some of these read what is no longer assigned.
    fn simpler(&self) -> Vec<Block> {
        let unwrapped = self.0.iter().enumerate().filter_map(|(index, statement)| match statement {
            Statement::Call(_, body) | Statement::Loop(body) => {
                Some([&self.0[..index], &body.0, &self.0[index + 1..]].concat())
            }
            _ => None,
        });
        let changed = with_one_changed(&self.0, |statement| match statement {
            Statement::Move(target, _) => vec![Statement::New(*target)],
            Statement::Loop(body) => body.simpler().into_iter().map(Statement::Loop).collect(),
            Statement::Call(arguments, body) => without_one(arguments)
                .map(|fewer| Statement::Call(fewer, body.clone()))
                .chain(body.simpler().into_iter().map(|body| Statement::Call(arguments.clone(), body)))
                .collect(),
            _ => Vec::new(),
        });
        without_one(&self.0).chain(unwrapped).chain(changed).map(Block).collect()
    }
}

impl Shrink for Block {
    fn smaller(&self) -> Vec<Block> {
        let mut smaller = self.simpler();
        // The checker gives no verdict on a program that never allocates.
        smaller.retain(|program| program.interpret().is_some_and(|digest| digest != 0));
        smaller.sort_by_cached_key(Block::size);
        smaller
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |variable: &Variable| char::from(b'a' + variable).to_string();
        let text = |statement: &Statement| match statement {
            Statement::New(target) => format!("{} = new", name(target)),
            Statement::Move(target, source) => format!("{} = {}", name(target), name(source)),
            Statement::Address(variable) => format!("p = &{}", name(variable)),
            Statement::Store(source) => format!("*p = {}", name(source)),
            Statement::Use(source) => format!("use {}", name(source)),
            Statement::Call(arguments, body) => {
                format!("call({}) {{ {body} }}", Vec::from_iter(arguments.iter().map(name)).join(", "))
            }
            Statement::Loop(body) => format!("loop {{ {body} }}"),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(text)).join("; "))
    }
}
