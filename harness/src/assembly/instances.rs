//! Generic methods as CoreCLR compiles them. All classes share one body, in which each is `__Canon`, and a
//! hidden context tells them apart. Each struct gets a body of its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use super::{Assembly, LayoutError, Method, Named, OwnerKind, Type, framework};
use crate::model::{Result, bail};

/// Each instantiation of a type brings all its methods, so a small file could fill the memory.
const MAX_INSTANCES: usize = 1 << 19;

static CANON: LazyLock<Type> =
    LazyLock::new(|| Type::named(framework::name("System.__Canon"), false, Vec::new()));

/// A method with its type arguments, of which there may be none.
#[derive(Clone, Debug)]
pub struct Instance {
    pub method: Arc<Method>,
    pub type_arguments: Arc<[Type]>,
    pub method_arguments: Arc<[Type]>,
}

impl Assembly {
    /// The bodies that its code names, each once, without the [shared form](Instance::shared) of its own
    /// methods. To name one of its own types is to name all of that type's methods.
    pub fn instances(&self) -> Result<Vec<Instance>> {
        let mut methods_of = HashMap::<_, Vec<_>>::new();
        for method in self.methods.iter().filter(|method| method.arity.0 > 0 && method.arity.1 == 0) {
            methods_of.entry(&method.owner).or_default().push(method);
        }
        let is_shared_form = |arguments: &[Type]| arguments.iter().all(|ty| *ty == *CANON);
        let (mut instances, mut seen, none) = (Vec::new(), HashSet::new(), Arc::<[Type]>::from([]));
        for named in &self.named_types {
            let arguments = canonical(&named.arguments);
            if is_shared_form(&arguments) || !seen.insert((&named.name, arguments.clone())) {
                continue;
            }
            instances.extend(methods_of.get(&named.name).into_iter().flatten().map(|&method| Instance {
                method: method.clone(),
                type_arguments: arguments.clone(),
                method_arguments: none.clone(),
            }));
            if instances.len() > MAX_INSTANCES {
                bail!("it names over {MAX_INSTANCES} instantiations of methods, which is past the limit");
            }
        }
        let mut seen = HashSet::new();
        for Instance { method, type_arguments, method_arguments } in &self.named_methods {
            let [type_arguments, method_arguments] =
                [type_arguments, method_arguments].map(|it| canonical(it));
            let is_listed = method.owner.assembly == self.name
                && is_shared_form(&type_arguments)
                && is_shared_form(&method_arguments);
            if !is_listed && seen.insert((method.token, type_arguments.clone(), method_arguments.clone())) {
                instances.push(Instance { method: method.clone(), type_arguments, method_arguments });
            }
        }
        Ok(instances)
    }
}

impl Instance {
    /// With `__Canon` for every type parameter.
    pub fn shared(method: &Arc<Method>) -> Instance {
        let [type_arguments, method_arguments] =
            [method.arity.0, method.arity.1].map(|count| (0..count).map(|_| CANON.clone()).collect());
        Instance { method: method.clone(), type_arguments, method_arguments }
    }

    /// Those of its owner, and then its own.
    pub fn arguments(&self) -> impl Iterator<Item = &Type> {
        self.type_arguments.iter().chain(&*self.method_arguments)
    }

    /// Whether its body serves several instantiations.
    pub fn is_shared(&self) -> bool {
        self.arguments().any(has_canon)
    }

    /// An object knows its own class, so the methods of a class need no context for its type arguments.
    pub fn takes_context(&self) -> bool {
        let method = &*self.method;
        let finds_it_in_this = match method.owner_kind {
            OwnerKind::Class | OwnerKind::Delegate => true,
            OwnerKind::Interface => method.is_abstract,
            OwnerKind::Struct { .. } => false,
        };
        self.is_shared()
            && !(finds_it_in_this && method.signature.has_this && self.method_arguments.is_empty())
    }

    /// A type of the method's signature, with as much filled in as its layout depends on.
    pub fn resolve(&self, ty: &Type) -> Result<Type, LayoutError> {
        let may_vary = matches!(ty, Type::TypeParameter(_) | Type::MethodParameter(_))
            || matches!(ty, Type::Named(named) if named.is_value_type && !named.arguments.is_empty());
        if !may_vary || self.arguments().next().is_none() {
            return Ok(ty.clone());
        }
        ty.instantiate_in_method([&self.type_arguments, &self.method_arguments]).map(|ty| canonical_form(&ty))
    }
}

impl Type {
    /// A type argument in canonical form, as `Type.GetType` takes it.
    pub fn reflection_name(&self) -> String {
        let escaped = |name: &str| {
            let escape = |it| "\\,[]*&".contains(it).then_some('\\').into_iter().chain([it]);
            String::from_iter(name.chars().flat_map(escape))
        };
        match self {
            Type::Primitive(primitive) => {
                format!("System.{}, {}", primitive.type_name(), framework::CORE_LIBRARY)
            }
            Type::Named(named) => {
                let Named { name, arguments, .. } = &**named;
                let arguments =
                    Vec::from_iter(arguments.iter().map(|it| format!("[{}]", it.reflection_name())));
                let list =
                    if arguments.is_empty() { String::new() } else { format!("[{}]", arguments.join(",")) };
                format!("{}{list}, {}", escaped(&name.full), escaped(&name.assembly))
            }
            _ => CANON.reflection_name(),
        }
    }
}

fn canonical(arguments: &[Type]) -> Arc<[Type]> {
    arguments.iter().map(canonical_form).collect()
}

/// A type parameter that is left stands for the `__Canon` of the shared code around it.
fn canonical_form(ty: &Type) -> Type {
    match ty {
        Type::Primitive(_) => ty.clone(),
        Type::Named(named) if named.is_value_type && named.arguments.is_empty() => ty.clone(),
        Type::Named(named) if named.is_value_type => {
            Type::named(named.name.clone(), true, named.arguments.iter().map(canonical_form).collect())
        }
        _ => CANON.clone(),
    }
}

/// `ty` is in canonical form, so any class in it is `__Canon`.
fn has_canon(ty: &Type) -> bool {
    matches!(ty, Type::Named(named) if !named.is_value_type || named.arguments.iter().any(has_canon))
}
