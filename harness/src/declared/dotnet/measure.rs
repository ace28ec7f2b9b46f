//! From marshalled layouts to the graph that is compared with C's.
//!
//! A node's `spelling` is the C scalar that .NET passes in its place. A node without one goes by pointer.

use std::collections::HashMap;
use std::sync::Arc;

use super::probes;
use crate::assembly::{
    self, Arrangement, Category, Layout, LayoutError, Layouts, Method, NativeCall, Pointee, Primitive, Shape,
    Type,
};
use crate::declared::front_end::{Measured, Measurement, Unmeasured};
use crate::declared::graph::{
    Convention, Count, Enum, Kind, Member, Node, Pointer, Prototype, Record, TypeId, Types,
};
use crate::finding::Rule;
use crate::model::Scalar;

struct GraphBuilder<'a, 't> {
    layouts: Layouts<'a>,
    types: &'t mut Types,
    /// By the address of the layout, which is kept so that no other gets that address.
    ids: HashMap<*const Layout, (TypeId, Arc<Layout>)>,
    /// Pointers may form long chains, so nodes are filled in without recursion.
    pending: Vec<(TypeId, Arc<Layout>)>,
}

/// Adds the methods of one assembly, each with the position of its item.
pub fn add<'m>(
    measured: &mut Measured,
    layouts: Layouts,
    methods: impl Iterator<Item = (usize, &'m Method)>,
) {
    let mut builder =
        GraphBuilder { layouts, types: &mut measured.types, ids: HashMap::new(), pending: Vec::new() };
    for (item, method) in methods {
        let measurement = match builder.layouts.native_call(method) {
            Ok(mut call) => {
                if method.import.is_some() {
                    call.params.iter_mut().for_each(take_as_text);
                }
                Ok(Measurement { ty: builder.function(String::new(), &call, Convention::C), value: None })
            }
            Err(error) if error.is_fault() => Err(Unmeasured::Faulty(Rule::Marshalling, error.to_string())),
            Err(error) => Err(Unmeasured::Skipped(error.to_string())),
        };
        measured.items.insert(item, measurement);
    }
    while let Some((id, layout)) = builder.pending.pop() {
        *builder.types.node_mut(id) = builder.node(&layout);
    }
}

/// A `char*` that is passed to C is a pinned string. Elsewhere, bindings such as LibGit2Sharp only cast it.
fn take_as_text(argument: &mut Arc<Layout>) {
    if let (Type::Pointer(_), Shape::Pointer(Pointee::Value(unit, view))) = (&argument.ty, &argument.shape)
        && is_char(unit)
    {
        let shape = Shape::Pointer(Pointee::Elements(unit.clone(), *view));
        *argument = Arc::new(Layout { shape, ..(**argument).clone() });
    }
}

impl GraphBuilder<'_, '_> {
    fn id(&mut self, layout: &Arc<Layout>) -> TypeId {
        let add = || {
            let id = self.types.add(Node::new(Kind::Void, 0));
            self.pending.push((id, layout.clone()));
            (id, layout.clone())
        };
        self.ids.entry(Arc::as_ptr(layout)).or_insert_with(add).0
    }

    fn function(&mut self, name: String, call: &NativeCall, convention: Convention) -> TypeId {
        let params = call.params.iter().map(|layout| self.passed(layout)).collect();
        let result = call.result.as_ref().map(|layout| self.passed(layout));
        let prototype = Prototype { params, result, convention, ..Prototype::default() };
        self.types.add(Node { name, ..Node::new(Kind::Function(prototype), 0) })
    }

    /// What the marshaller converts has fewer values than its bytes could hold.
    fn passed(&mut self, layout: &Arc<Layout>) -> TypeId {
        let kind = match layout.ty {
            Type::Primitive(Primitive::Bool) => Kind::Scalar(Scalar::Bool),
            Type::Primitive(Primitive::Char) if layout.size == 1 => {
                let ascii = [0, 0x41, 0x7f].map(|code| (format!("U+{code:04X}"), code));
                Kind::Enum(Enum { tag: Scalar::U8, variants: ascii.into(), is_closed: true })
            }
            _ => return self.id(layout),
        };
        let node = Node { kind, ..self.node(layout) };
        self.types.add(node)
    }

    fn node(&mut self, layout: &Layout) -> Node {
        let kind = match (&layout.shape, layout.definition.as_ref().map(|it| &it.category)) {
            (Shape::Scalar(tag), Some(Category::Enum(variants))) => {
                Kind::Enum(Enum { tag: *tag, variants: variants.clone(), is_closed: false })
            }
            // As a byte it would stand for anything.
            (Shape::Scalar(Scalar::U8), _) if layout.ty == Type::Primitive(Primitive::Bool) => {
                Kind::Scalar(Scalar::Bool)
            }
            (Shape::Scalar(scalar), _) => Kind::Scalar(*scalar),
            (Shape::Pointer(pointee), _) => self.pointer(&layout.ty, pointee),
            (Shape::Array { element, len }, _) => {
                Kind::Array { element: self.id(element), len: *len, is_vector: false }
            }
            (Shape::Struct(_), _) => self.intrinsic(layout).unwrap_or_else(|| self.record(layout)),
        };
        Node {
            name: name(layout),
            spelling: layout.passed_as().map(probes::spell),
            align: Some(layout.align),
            ..Node::new(kind, layout.size)
        }
    }

    /// The framework's wide integers and vectors, whose private fields say nothing of what they hold.
    fn intrinsic(&mut self, layout: &Layout) -> Option<Kind> {
        let Type::Named(named) = Some(&layout.ty).filter(|_| layout.is_intrinsic())? else { return None };
        match (named.name.short(), &named.arguments[..]) {
            ("Int128", []) => Some(Kind::Scalar(Scalar::I128)),
            ("UInt128", []) => Some(Kind::Scalar(Scalar::U128)),
            (name, [lane @ Type::Primitive(_)]) if name.starts_with("Vector") => {
                let lane = self.layouts.managed(lane).ok()?;
                Some(Kind::Array { element: self.id(&lane), len: layout.size / lane.size, is_vector: false })
            }
            _ => None,
        }
    }

    /// Fields that overlap become an anonymous union. Room that `Size` or `FieldOffset` leaves is meant for
    /// the fields that C# does not name, and becomes storage.
    fn record(&mut self, layout: &Layout) -> Kind {
        let definition = layout.definition.as_deref();
        let is_explicit = definition.is_some_and(|it| it.arrangement == Arrangement::Explicit);
        let mut fields = Vec::from_iter(layout.fields());
        fields.sort_by_key(|field| field.offset);
        let (mut members, mut end, mut fields) = (Vec::new(), 0, fields.into_iter().peekable());
        while let Some(start) = fields.peek().map(|field| field.offset) {
            members.extend((is_explicit && start > end).then(|| self.storage(end, start)));
            let mut group = Vec::new();
            while let Some(field) = fields.next_if(|field| group.is_empty() || field.offset < end) {
                end = end.max(field.offset + field.layout.size);
                group.push(member(&field.name, self.id(&field.layout), field.offset - start));
            }
            members.push(match &group[..] {
                [only] => member(&only.name, only.ty, start),
                _ => {
                    let union = Node::new(
                        Kind::Record(Record { is_union: true, members: group, ..Record::default() }),
                        end - start,
                    );
                    member("", self.types.add(union), start)
                }
            });
        }
        if definition.is_some_and(|it| it.size.is_some()) && layout.size > end {
            members.push(self.storage(end, layout.size));
        }
        Kind::Record(Record { members, ..Record::default() })
    }

    fn storage(&mut self, start: u64, end: u64) -> Member {
        member("", self.types.add(Node::new(Kind::Storage, end - start)), start)
    }

    fn pointer(&mut self, ty: &Type, pointee: &Pointee) -> Kind {
        let target = match pointee {
            // A handle, which suits any pointer as an `IntPtr` does.
            Pointee::Anything if !matches!(ty, Type::Pointer(_)) => return Kind::Scalar(Scalar::Isize),
            Pointee::Anything | Pointee::Object => Ok(self.types.add(Node::new(Kind::Void, 0))),
            Pointee::Value(target, view) | Pointee::Elements(target, view) => {
                self.layouts.of(target, *view).map(|target| self.target(ty, &target))
            }
            // C cannot call it, whatever it takes.
            Pointee::Function(signature) if signature.convention != assembly::Convention::Unmanaged => {
                Ok(self.function(ty.to_string(), &NativeCall::default(), Convention::Managed))
            }
            Pointee::Function(signature) => self
                .layouts
                .indirect_call(signature)
                .map(|it| self.function(ty.to_string(), &it, Convention::C)),
            Pointee::Delegate(delegate) => self
                .layouts
                .delegate_call(delegate)
                .map(|it| self.function(ty.to_string(), &it, Convention::C)),
            Pointee::Unknown(error) => Err(error.clone()),
        };
        let unknown = |error: LayoutError| self.types.add(Node::new(Kind::Unknown(error.to_string()), 0));
        Kind::Pointer(Pointer {
            target: target.unwrap_or_else(unknown),
            target_align: None,
            is_reference: !matches!(ty, Type::Pointer(_)),
            // A `ref` may be to the first element of a span.
            count: if matches!(pointee, Pointee::Elements(..)) { Count::Several } else { Count::Unknown },
            is_const: false,
            is_text: match pointee {
                Pointee::Elements(unit, _) => ty.element().is_none() || is_char(unit),
                Pointee::Value(unit, _) => matches!(ty, Type::ByRef(_)) && is_char(unit),
                _ => false,
            },
        })
    }

    fn target(&mut self, pointer: &Type, target: &Arc<Layout>) -> TypeId {
        let kind = match (pointer, &target.shape) {
            // C# has no incomplete types, so an empty struct serves as one.
            (Type::Pointer(_), Shape::Struct(fields)) if fields.is_empty() && target.size == 1 => {
                Kind::Incomplete
            }
            _ if is_char(&target.ty) => return self.id(target),
            // An array of numbers has room for a struct of them.
            (_, Shape::Scalar(_)) if pointer.element().is_some() && target.size > 1 => {
                Kind::Array { element: self.id(target), len: 0, is_vector: false }
            }
            _ => return self.id(target),
        };
        let name = if matches!(kind, Kind::Incomplete) { &target.ty } else { pointer }.to_string();
        self.types.add(Node { name, ..Node::new(kind, 0) })
    }
}

fn is_char(ty: &Type) -> bool {
    *ty == Type::Primitive(Primitive::Char)
}

fn name(layout: &Layout) -> String {
    let is_fixed_buffer = layout.definition.as_ref().is_some_and(|it| it.is_fixed_buffer());
    match (&layout.ty, &layout.shape, layout.fields().first().map(|it| &it.layout.shape)) {
        (Type::Named(_), Shape::Pointer(Pointee::Value(..)), _) => format!("class {}", layout.ty),
        (.., Some(Shape::Array { element, len })) if is_fixed_buffer => {
            format!("fixed {}[{len}]", element.ty)
        }
        _ => layout.ty.to_string(),
    }
}

fn member(name: &str, ty: TypeId, offset: u64) -> Member {
    Member { name: name.to_owned(), ty, bit_offset: 8 * offset, width: None }
}
