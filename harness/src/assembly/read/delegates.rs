//! The delegates that an assembly's code makes, and the P/Invokes to which it passes them.
//!
//! Code is read in a straight line. A delegate is followed through locals and fields, and is taken to go to the
//! next P/Invoke that has a parameter of its type.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Reader;
use super::attributes::Attribute;
use super::code::{self, Instruction, Variable};
use super::schema::Table;
use super::tables::Token;
use crate::assembly::{Assembly, Delegate, Method, Type, TypeName};
use crate::model::Result;

/// Positions among the delegates that were found.
type Delegates = BTreeSet<usize>;

struct Flow<'f, 'a> {
    reader: &'f mut Reader<'a>,
    assembly: &'f Assembly,
    /// By the token with which code calls them.
    imports: HashMap<u32, &'f Method>,
    delegates: Vec<Delegate>,
    /// By the method whose code makes it, and the position of the instruction.
    positions: HashMap<(u32, usize), usize>,
    fields: HashMap<Variable, Delegates>,
}

impl Reader<'_> {
    /// `bodies` has the token and the code of each method.
    pub(super) fn delegates(
        &mut self,
        assembly: &Assembly,
        bodies: &[(u32, &[u8])],
    ) -> Result<Vec<Delegate>> {
        let imports = assembly.imports().map(|(method, _)| (method.written().token, &**method)).collect();
        let (delegates, positions, fields) = Default::default();
        let mut flow = Flow { reader: self, assembly, imports, delegates, positions, fields };
        for &(token, code) in bodies {
            if code::instructions(code).any(|it| matches!(it, Instruction::LoadFunction(_))) {
                flow.follow(token, code)?;
            }
        }
        // Only now is it known what each field may hold.
        for &(token, code) in bodies {
            let is_import =
                |it| matches!(it, Instruction::Call(callee) if flow.imports.contains_key(&callee));
            if !flow.imports.is_empty() && code::instructions(code).any(is_import) {
                flow.follow(token, code)?;
            }
        }
        Ok(flow.delegates)
    }
}

impl Flow<'_, '_> {
    fn follow(&mut self, method: u32, code: &[u8]) -> Result<()> {
        let mut locals = HashMap::<Variable, Delegates>::new();
        // What the top of the stack may be, and what lies below it.
        let (mut top, mut below) = (Delegates::new(), Delegates::new());
        let mut previous = Instruction::Other;
        for (position, instruction) in code::instructions(code).enumerate() {
            self.reader.metadata.charge(top.len())?;
            match (previous, instruction) {
                (_, Instruction::Duplicate | Instruction::Idle) => {}
                (_, Instruction::Pop) => top.clear(),
                (_, Instruction::Store(variable)) => {
                    let variables =
                        if matches!(variable, Variable::Field(_)) { &mut self.fields } else { &mut locals };
                    variables.entry(variable).or_default().extend(&top);
                    if previous != Instruction::Duplicate {
                        top.clear();
                    }
                }
                (Instruction::LoadFunction(target), Instruction::New(constructor)) => {
                    top.extend(self.delegate((method, position), constructor, target)?);
                }
                _ => below.extend(std::mem::take(&mut top)),
            }
            match instruction {
                Instruction::Load(variable) => {
                    top = locals.get(&variable).or(self.fields.get(&variable)).cloned().unwrap_or_default();
                }
                Instruction::Call(callee) if let Some(import) = self.imports.get(&callee) => {
                    self.reader.metadata.charge(below.len() * import.params.len())?;
                    let is_taken = |&index: &usize| takes(import.written(), &self.delegates[index].ty);
                    for index in Vec::from_iter(below.extract_if(.., is_taken)) {
                        self.delegates[index].passed_to.insert(import.token);
                    }
                }
                _ => {}
            }
            previous = instruction;
        }
        Ok(())
    }

    /// `None` for a generic delegate, and for a target whose attributes are in another assembly.
    fn delegate(&mut self, place: (u32, usize), constructor: u32, target: u32) -> Result<Option<usize>> {
        if let Some(&known) = self.positions.get(&place) {
            return Ok(Some(known));
        }
        let (Some(target), Some(ty)) = (self.assembly.method(target), self.owner(constructor)?) else {
            return Ok(None);
        };
        let is_marked = self.reader.attributes.has(Token::of_method(target), Attribute::MonoPInvokeCallback);
        self.positions.insert(place, self.delegates.len());
        self.delegates.push(Delegate { ty, target: target.clone(), is_marked, passed_to: BTreeSet::new() });
        Ok(Some(self.delegates.len() - 1))
    }

    fn owner(&mut self, method: u32) -> Result<Option<Arc<TypeName>>> {
        if method >> 24 != Table::MemberRef as u32 {
            return Ok(self.assembly.method(method).map(|it| it.owner.clone()));
        }
        match self.reader.metadata.row(Token(Table::MemberRef, method & 0xff_ffff)).and_then(|it| it.link(0))
        {
            Ok(owner @ Token(Table::TypeRef, _)) => self.reader.names.of(owner).map(Some),
            _ => Ok(None),
        }
    }
}

fn takes(method: &Method, delegate: &TypeName) -> bool {
    method.signature.params.iter().any(|ty| {
        let ty = if let Type::ByRef(target) = ty { target } else { ty };
        ty.full_name().is_some_and(|name| name == delegate.full || name == "System.Delegate")
    })
}
