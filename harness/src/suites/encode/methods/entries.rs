//! The entry points of an assembly's methods, each of which has a string.

use std::fmt;

use crate::assembly::{Assembly, Instance, OwnerKind, Type};
use crate::model::{Asynchrony, Hidden, MethodTraits, Result};
use crate::suites::encode::request::Variant;

const TASKS: [&str; 4] = ["Task", "Task`1", "ValueTask", "ValueTask`1"];

/// It displays as its subject, such as ``App.Box`1::Get<long> (async)``.
#[derive(Clone)]
pub struct Entry {
    pub instance: Instance,
    /// Otherwise it is the method as declared, or the shared form of a generic one.
    is_instantiation: bool,
    asynchrony: Asynchrony,
    is_string_constructor: bool,
}

impl Entry {
    /// Each method that the assembly declares, then each instantiation that it names.
    pub fn all_of(assembly: &Assembly) -> Result<impl Iterator<Item = Entry>> {
        let declared =
            assembly.methods.iter().map(|method| Entry::new(assembly, Instance::shared(method), false));
        let named = assembly.instances()?.into_iter().map(|instance| Entry::new(assembly, instance, true));
        Ok(declared.chain(named).flat_map(|entry| {
            let asynchrony = Asynchrony { is_variant: true, ..entry.asynchrony };
            let variant = asynchrony.returns_task.then(|| Entry { asynchrony, ..entry.clone() });
            [entry].into_iter().chain(variant)
        }))
    }

    fn new(assembly: &Assembly, instance: Instance, is_instantiation: bool) -> Entry {
        let method = &*instance.method;
        // The declaration decides, so a `T` that is a `Task` does not count. Nor does a delegate's `Invoke`.
        let returns_task = matches!(&method.signature.result, Type::Named(named)
            if named.name.full.strip_prefix("System.Threading.Tasks.").is_some_and(|name| TASKS.contains(&name))
                && assembly.takes_from_framework(&named.name))
            && method.owner_kind != OwnerKind::Delegate
            && !method.is_native();
        let asynchrony = Asynchrony { has_flag: method.is_async, returns_task, is_variant: false };
        let is_string_constructor = method.name == ".ctor"
            && method.owner.full == "System.String"
            && assembly.takes_from_framework(&method.owner);
        Entry { instance, is_instantiation, asynchrony, is_string_constructor }
    }

    /// What a report counts it as.
    pub fn noun(&self) -> &'static str {
        match (self.asynchrony.is_variant, self.is_instantiation) {
            (true, _) => "async variant",
            (false, true) => "instantiation",
            (false, false) => "method",
        }
    }

    /// `None` for `void`.
    pub fn result(&self) -> Option<&Type> {
        match &self.instance.method.signature.result {
            _ if self.is_string_constructor => Some(&Type::String),
            Type::Named(task) if self.asynchrony.is_variant => task.arguments.first(),
            Type::Void => None,
            declared => Some(declared),
        }
    }

    pub fn hidden(&self) -> Hidden {
        let Asynchrony { has_flag, returns_task, is_variant } = self.asynchrony;
        Hidden {
            this: self.instance.method.signature.has_this && !self.is_string_constructor,
            context: self.instance.takes_context(),
            continuation: if returns_task { is_variant } else { has_flag },
        }
    }

    pub fn traits(&self) -> MethodTraits {
        let method = &*self.instance.method;
        let can_be_boxed = method.owner_kind == OwnerKind::Struct { can_be_boxed: true };
        MethodTraits {
            is_of_struct: can_be_boxed && method.signature.has_this && method.name != ".ctor",
            has_method_context: method.arity.1 > 0 && self.instance.is_shared(),
            is_unboxing_stub: false,
            is_string_constructor: self.is_string_constructor,
            asynchrony: Some(self.asynchrony),
        }
    }

    /// Whether the method's token is enough to load it.
    pub fn is_plain(&self) -> bool {
        self.instance.method.arity == (0, 0) && !self.asynchrony.is_variant
    }

    pub fn variant(&self, assembly: &str) -> Variant {
        let Instance { method, type_arguments, method_arguments } = &self.instance;
        Variant {
            assembly: assembly.to_owned(),
            token: method.token,
            type_arguments: type_arguments.iter().map(Type::reflection_name).collect(),
            method_arguments: method_arguments.iter().map(Type::reflection_name).collect(),
            is_async: self.asynchrony.is_variant,
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instance.method.fmt(f)?;
        if self.is_instantiation {
            write!(f, "<{}>", Vec::from_iter(self.instance.arguments().map(Type::to_string)).join(", "))?;
        }
        f.write_str(if self.asynchrony.is_variant { " (async)" } else { "" })
    }
}
