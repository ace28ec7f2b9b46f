//! The delegates that an assembly's code makes, and the P/Invokes to which it passes them.
//!
//! One pass over the code notes each place from which a value is copied to another. A delegate may be in any place
//! that can be reached from the one where it is made, whatever the order of the copies.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Reader;
use super::attributes::Attribute;
use super::code::{self, Instruction, Variable};
use super::instances::GenericMethods;
use super::schema::Table;
use super::tables::Token;
use crate::assembly::{Assembly, Delegate, Method, Signature, Type};
use crate::model::Result;

const METHOD_VIRTUAL: u32 = 0x40;

/// The copies that are followed, for all delegates together. Past it, a delegate is taken to escape.
const MAX_STEPS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// A position among the delegates
    Made(usize),
    /// With the token of its method, or 0 for a field
    Variable(u32, Variable),
    Result(u32),
    /// A method, an offset to which its code branches, and a position in the stack there
    Join(u32, u32, u32),
    /// Anywhere that is not followed
    Outside,
}

/// Where each value was loaded from, if that is known.
type Stack = Vec<Option<Place>>;

struct Flow<'f, 'a> {
    reader: &'f mut Reader<'a>,
    assembly: &'f Assembly,
    /// All but the plain methods of this assembly, by their tokens.
    referred: HashMap<u32, Arc<Method>>,
    delegates: Vec<Delegate>,
    copies: HashMap<Place, Vec<Place>>,
}

impl Reader<'_> {
    /// `bodies` has the token and the code of each method.
    pub(super) fn delegates(
        &mut self,
        assembly: &Assembly,
        bodies: &[(u32, &[u8])],
        generic: GenericMethods,
    ) -> Result<Vec<Delegate>> {
        let (delegates, copies) = Default::default();
        let mut flow = Flow { reader: self, assembly, referred: generic, delegates, copies };
        for &(token, code) in bodies {
            flow.read(token, code)?;
        }
        let imports = assembly.imports().map(|(method, _)| method.written().token);
        let imports = imports.filter_map(|token| assembly.method(token));
        let foreign = flow.referred.values().filter(|it| it.owner.assembly != assembly.name);
        let ends = imports.chain(foreign).map(|method| (method.token, method.clone())).collect();
        let mut steps = MAX_STEPS;
        for index in 0..flow.delegates.len() {
            flow.follow(index, &ends, &mut steps);
        }
        Ok(flow.delegates)
    }
}

impl Flow<'_, '_> {
    fn read(&mut self, method: u32, code: &[u8]) -> Result<()> {
        let (mut stack, mut depths, mut function) = (Stack::new(), HashMap::new(), None);
        let place = |variable| match variable {
            Variable::Field(_) | Variable::Static(_) => Place::Variable(0, variable),
            _ => Place::Variable(method, variable),
        };
        for (offset, instruction) in code::instructions(code) {
            if let Some(depth) = depths.remove(&offset) {
                self.join(&stack, method, offset)?;
                stack = (0..depth).map(|at| Some(Place::Join(method, offset as u32, at))).collect();
            }
            let target = function.take();
            match instruction {
                Instruction::LoadFunction { method, takes_object } => {
                    pop(&mut stack, takes_object.into());
                    stack.push(None);
                    function = Some(method);
                }
                Instruction::New(constructor) => {
                    let Some(constructor) = self.method(constructor) else { continue };
                    let arguments = pop(&mut stack, constructor.params.len());
                    stack.push(target.and_then(|target| self.make(&constructor, target)));
                    self.pass(&constructor, [vec![None], arguments].concat());
                }
                Instruction::Call(callee) => {
                    let Some(callee) = self.method(callee) else { continue };
                    let arguments = pop(&mut stack, argument_count(&callee.signature));
                    let result = self.pass(&callee, arguments);
                    if callee.signature.result != Type::Void {
                        stack.push(result);
                    }
                }
                Instruction::CallIndirect(token) => {
                    let Ok(signature) = self.signature(Table::StandAloneSig, token, 0) else { continue };
                    pop(&mut stack, argument_count(&signature) + 1);
                    if signature.result != Type::Void {
                        stack.push(None);
                    }
                }
                Instruction::Return => self.copy(stack.pop().flatten(), Place::Result(method)),
                Instruction::Load(variable) => {
                    pop(&mut stack, matches!(variable, Variable::Field(_)).into());
                    stack.push(Some(place(variable)));
                }
                Instruction::Store(variable) => {
                    let value = stack.pop().flatten();
                    self.copy(value, place(variable));
                    match variable {
                        // The marshaller reads fields too.
                        Variable::Field(_) => {
                            stack.pop();
                            self.copy(value, Place::Outside);
                        }
                        Variable::Static(token) if token >> 24 == Table::MemberRef as u32 => {
                            self.copy(value, Place::Outside);
                        }
                        _ => {}
                    }
                }
                Instruction::Duplicate => stack.extend(stack.last().copied()),
                Instruction::Branch { pops, targets, falls_through } => {
                    pop(&mut stack, pops);
                    for target in targets.into_iter().filter(|_| !stack.is_empty()) {
                        self.join(&stack, method, target)?;
                        depths.insert(target, stack.len() as u32);
                    }
                    if !falls_through {
                        stack.clear();
                    }
                }
                Instruction::StoreIndirect { pops } => {
                    self.copy(pop(&mut stack, pops).pop().flatten(), Place::Outside);
                }
                Instruction::Other { pops, pushes } => {
                    stack.truncate(stack.len().saturating_sub(pops));
                    stack.resize(stack.len() + pushes, None);
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: Option<Place>, to: Place) {
        if let Some(from) = from {
            self.copies.entry(from).or_default().push(to);
        }
    }

    fn join(&mut self, stack: &Stack, method: u32, offset: usize) -> Result<()> {
        for (at, &value) in (0..).zip(stack) {
            self.copy(value, Place::Join(method, offset as u32, at));
        }
        self.reader.metadata.charge(stack.len())
    }

    /// Returns where the result comes from.
    fn pass(&mut self, callee: &Method, arguments: Stack) -> Option<Place> {
        if callee.name == "GetFunctionPointerForDelegate" && self.assembly.takes_from_framework(&callee.owner)
        {
            return arguments.first().copied().flatten();
        }
        let is_own = callee.owner.assembly == self.assembly.name;
        // An override may run in its place.
        let is_virtual = || {
            let row = self.reader.metadata.row(Token::of_method(callee));
            row.is_ok_and(|row| row.number(2) & METHOD_VIRTUAL != 0)
        };
        let is_final = is_own && !is_virtual();
        // To be called is not to be passed on.
        for (n, value) in (0..=u16::MAX).zip(arguments).skip(callee.signature.has_this.into()) {
            self.copy(value, Place::Variable(callee.token, Variable::Argument(n)));
            if !is_final {
                self.copy(value, Place::Outside);
            }
        }
        is_own.then_some(Place::Result(callee.token))
    }

    /// `None` for a generic delegate, which no P/Invoke takes, and for a target whose attributes are not known.
    fn make(&mut self, constructor: &Method, target: u32) -> Option<Place> {
        let target = self.method(target).filter(|_| constructor.arity.0 == 0)?;
        let is_own = target.owner.assembly == self.assembly.name;
        if !is_own && !self.assembly.takes_from_framework(&target.owner) {
            return None;
        }
        let attributes = &self.reader.attributes;
        self.delegates.push(Delegate {
            ty: constructor.owner.clone(),
            is_marked: is_own && attributes.has(Token::of_method(&target), Attribute::MonoPInvokeCallback),
            target,
            escapes: false,
            passed_to: Vec::new(),
        });
        Some(Place::Made(self.delegates.len() - 1))
    }

    /// `ends` are the P/Invokes and the methods of other assemblies, by their tokens.
    fn follow(&mut self, index: usize, ends: &HashMap<u32, Arc<Method>>, steps: &mut usize) {
        let (delegate, mut seen, mut pending) =
            (&mut self.delegates[index], HashSet::new(), vec![Place::Made(index)]);
        while let Some(place) = pending.pop() {
            let next = self.copies.get(&place).map_or(&[][..], Vec::as_slice);
            match place {
                Place::Variable(callee, Variable::Argument(n)) if let Some(end) = ends.get(&callee) => {
                    delegate.passed_to.push((end.clone(), n.into()));
                }
                _ if place == Place::Outside || next.len() > *steps => delegate.escapes = true,
                _ => {
                    *steps -= next.len();
                    pending.extend(next.iter().filter(|&&it| seen.insert(it)));
                }
            }
        }
    }

    /// `None` if the code or the reference is not valid.
    fn method(&mut self, token: u32) -> Option<Arc<Method>> {
        if let Some(known) = self.assembly.method(token).or_else(|| self.referred.get(&token)) {
            return Some(known.clone());
        }
        let signature = self.signature(Table::MemberRef, token, 2).ok()?;
        let row = self.reader.metadata.row(Token(Table::MemberRef, token & 0xff_ffff)).ok()?;
        // An array's methods have no named owner.
        let owner = row.link(0).and_then(|owner| self.reader.names.of(owner)).unwrap_or_default();
        let method =
            Arc::new(Method { token, ..Method::referred_to(owner, row.text(1).ok()?, signature.into()) });
        Some(self.referred.entry(token).or_insert(method).clone())
    }

    fn signature(&mut self, table: Table, token: u32, column: usize) -> Result<Signature> {
        let row = self.reader.metadata.row(Token(table, token ^ Token(table, 0).number()))?;
        self.reader.decoder(row, column)?.signature(0)
    }
}

fn pop(stack: &mut Stack, count: usize) -> Stack {
    stack.split_off(stack.len().saturating_sub(count))
}

fn argument_count(signature: &Signature) -> usize {
    signature.params.len() + usize::from(signature.has_this)
}
