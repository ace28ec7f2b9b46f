//! A signature as C would declare it, with a place in memory for each value.
//!
//! ```text
//! MAILBOX
//! | sent | seen | kept | sent | seen | kept | ... | sent | seen | kept |
//! '--- parameter 0 ----'--- parameter 1 ----'     '------ result ------'
//! ```
//!
//! The host writes `sent`. The side that gives the value reads it from there, and the side that
//! gets it writes it to `seen`. After the call, the caller writes its own variable to `kept`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use super::{TypeTable, abi};
use crate::model::limits::MAX_VALUE;
use crate::model::{Layout, Layouts, Parts, Pointer, Result, Scalar, Signature, Target, Type, View, bail};

/// Above every 16-bit value, so that no narrow integer looks like an address in use. The margin is for
/// a write that starts at 0xffff.
pub const MAILBOX: u64 = (1 << 16) + 256;

/// A call needs about 16 times this much memory.
const MAX_CALL_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct Function {
    /// Hidden parameters included, but not the result buffer.
    pub params: Vec<Place>,
    pub result: Option<Place>,
    /// The position of an explicit parameter that points to the result. The function then returns `void`.
    pub buffer: Option<usize>,
    /// For a variadic function, how many of the parameters stand before the `...`.
    pub fixed: Option<usize>,
    /// Whether the caller calls it through a pointer.
    pub is_callback: bool,
    /// The first address after its places.
    pub end: u64,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub role: Role,
    pub layout: Arc<Layout>,
    /// Whether to check that the callee gets a copy: it overwrites its parameter, and the caller then
    /// writes its own variable to `kept`.
    pub tests_copy: bool,
    pub sent: u64,
    /// The distance to `seen` and on to `kept`. It has slack, for a compiler that finds the type larger.
    pub room: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    StackPointer,
    This,
    Context,
    Continuation,
    /// Counted among the declared parameters.
    Argument(usize),
    EntryPoint,
    Result,
}

/// Lowers signatures, laying each declaration out once.
#[derive(Debug)]
pub struct Lowering {
    pub target: Target,
    pub compiled: Layouts,
    pub declared: Layouts,
}

impl Lowering {
    pub fn new(target: Target) -> Lowering {
        Lowering {
            target,
            compiled: Layouts::new(target, View::Compiled),
            declared: Layouts::new(target, View::Declared),
        }
    }

    pub fn lower(&mut self, signature: &Signature) -> Result<Function> {
        let pointer = Type::Pointer(Pointer::Raw);
        let hidden = |present: bool, role: Role| present.then_some((role, &pointer));
        let before_buffer =
            [hidden(signature.managed, Role::StackPointer), hidden(signature.hidden.this, Role::This)];
        let values = (before_buffer.into_iter().flatten())
            .chain(hidden(signature.hidden.context, Role::Context))
            .chain(hidden(signature.hidden.continuation, Role::Continuation))
            .chain(signature.params.iter().enumerate().map(|(index, ty)| (Role::Argument(index), ty)))
            .chain(hidden(signature.managed, Role::EntryPoint));

        let mut function =
            Function { fixed: signature.fixed, is_callback: signature.is_callback, ..Function::EMPTY };
        for (role, ty) in values {
            let place = function.reserve(role, self.compiled.of(ty)?)?;
            function.params.push(place);
        }
        if let Some(ty) = &signature.result {
            function.result = Some(function.reserve(Role::Result, self.compiled.of(ty)?)?);
            // C puts its own buffer first, so one that follows a hidden parameter must be explicit.
            let position = before_buffer.iter().flatten().count();
            function.buffer =
                (position > 0 && abi::needs_result_buffer(&*self.declared.of(ty)?)).then_some(position);
        }
        Ok(function)
    }

    /// `function` with each wide vector split into `v128` parameters, as C passes it, and returned through
    /// a pointer. It has the same places. `None` if it has no wide vector.
    pub fn split_vectors(&mut self, function: &Function) -> Option<Function> {
        if function.fixed.is_some() {
            return None;
        }
        let v128 = self.compiled.of(&Type::Vector { lane: Scalar::I64, lanes: 2 }).ok()?;
        let mut split = Function { params: Vec::new(), ..function.clone() };
        for place in &function.params {
            if abi::is_wide_vector(&place.layout) {
                split.params.extend((0..abi::parameter_count(&place.layout)).map(|index| Place {
                    layout: v128.clone(),
                    sent: place.sent + index * v128.size,
                    ..place.clone()
                }));
            } else {
                split.params.push(place.clone());
            }
        }
        if function.result.iter().any(|place| abi::is_wide_vector(&place.layout)) {
            split.buffer.get_or_insert(0);
        }
        (split.params.len() != function.params.len() || split.buffer != function.buffer).then_some(split)
    }
}

impl Function {
    pub const EMPTY: Function = Function {
        params: Vec::new(),
        result: None,
        buffer: None,
        fixed: None,
        is_callback: false,
        end: MAILBOX,
    };

    /// One function for each list of values. A role has the same addresses in both, even if its types differ.
    pub fn at_shared_places(lists: &[Vec<(Role, Arc<Layout>)>; 2]) -> Result<[Function; 2]> {
        let (mut shared, mut places) = (Function::EMPTY, HashMap::new());
        let mut by_role = BTreeMap::<_, Vec<_>>::new();
        lists.iter().flatten().for_each(|(role, layout)| by_role.entry(*role).or_default().push(layout));
        for (role, layouts) in by_role {
            let most = |measure: fn(&Layout) -> u64| layouts.iter().map(|it| measure(it)).max().unwrap_or(0);
            let (size, align) = (most(|it| it.size), most(|it| it.align));
            let room = Layout { ty: Type::Pointer(Pointer::Raw), size, align, parts: Parts::Leaf };
            let tests_copy = role != Role::Result && layouts.iter().all(|it| it.size > 0 && is_aggregate(it));
            places.insert(role, Place { tests_copy, ..shared.reserve(role, Arc::new(room))? });
        }
        let place =
            |(role, layout): &(Role, Arc<Layout>)| Place { layout: layout.clone(), ..places[role].clone() };
        let function = |values: &Vec<_>| {
            let (mut result, params): (Vec<_>, _) =
                values.iter().map(place).partition(|it| it.role == Role::Result);
            Function { params, result: result.pop(), ..shared.clone() }
        };
        Ok(lists.each_ref().map(function))
    }

    fn reserve(&mut self, role: Role, layout: Arc<Layout>) -> Result<Place> {
        if layout.align > MAX_VALUE {
            bail!("it passes a type aligned to more than 1 MiB");
        }
        let align = layout.align.max(16);
        let room = (layout.size + layout.size.min(1024) + 16).next_multiple_of(align);
        let sent = self.end.next_multiple_of(align);
        self.end = sent + 3 * room;
        if self.bytes() > MAX_CALL_BYTES {
            bail!("its values together take more than 16 MiB");
        }
        let is_named = role != Role::Result && self.fixed.is_none_or(|fixed| self.params.len() < fixed);
        let tests_copy = is_named && layout.size > 0 && is_aggregate(&layout);
        Ok(Place { role, layout, tests_copy, sent, room })
    }

    /// The parameters, then the result.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.params.iter().chain(&self.result)
    }

    /// The types that a probe of this function alone declares.
    pub fn type_table(&self) -> TypeTable {
        TypeTable::of(self.places().map(|place| &place.layout))
    }

    /// Room for one copy of every value.
    pub fn bytes(&self) -> u64 {
        (self.end - MAILBOX) / 3
    }

    /// The result, if the function returns it in the language's own way.
    pub fn returned(&self) -> Option<&Place> {
        self.result.as_ref().filter(|_| self.buffer.is_none())
    }

    /// The alignment that a pointer to one of its values must have.
    pub fn pointer_align(&self, place: &Place) -> u64 {
        match (place.role, self.buffer) {
            (Role::Result, None) => abi::result_buffer_align(&place.layout),
            _ => place.layout.align,
        }
    }

    /// The parameters before the `...`, or all of them.
    pub fn named(&self) -> &[Place] {
        self.fixed.and_then(|fixed| self.params.get(..fixed)).unwrap_or(&self.params)
    }

    /// The text between the parentheses of its declaration. `buffer` writes the pointer to the result.
    pub fn parameter_list(
        &self,
        param: impl Fn(usize, &Place) -> String,
        buffer: impl Fn(&Place) -> String,
    ) -> String {
        let mut items = Vec::from_iter(self.named().iter().enumerate().map(|(n, place)| param(n, place)));
        if let (Some(position), Some(result)) = (self.buffer, &self.result) {
            items.insert(position, buffer(result));
        }
        if self.fixed.is_some() {
            items.push("...".to_owned());
        }
        items.join(", ")
    }
}

impl Place {
    pub fn seen(&self) -> u64 {
        self.sent + self.room
    }

    pub fn kept(&self) -> u64 {
        self.sent + 2 * self.room
    }
}

fn is_aggregate(layout: &Layout) -> bool {
    let layout = layout.unwrapped();
    !matches!(layout.parts, Parts::Leaf) && layout.integer().is_none()
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Role::StackPointer => f.write_str("the managed stack pointer"),
            Role::This => f.write_str("`this`"),
            Role::Context => f.write_str("the generic context"),
            Role::Continuation => f.write_str("the continuation"),
            Role::Argument(index) => write!(f, "argument {index}"),
            Role::EntryPoint => f.write_str("the entry point"),
            Role::Result => f.write_str("the result"),
        }
    }
}
