//! From the name of a type to its definition.
//!
//! The framework's common types are built in, and win over a copy of the framework beside the input: that
//! copy may be a desktop's, where `NFloat` has another size.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Assembly, Definition, LayoutError, Named, Type, framework};

/// `netstandard` forwards to `System.Runtime`, which forwards to `System.Private.CoreLib`.
const MAX_FORWARDS: usize = 8;

pub struct AssemblyLoader<'a> {
    pub input: &'a Assembly,
    framework: HashMap<String, Arc<Definition>>,
    /// By their simple names.
    neighbours: HashMap<Arc<str>, Neighbour>,
}

enum Neighbour {
    Read(Box<Assembly>),
    Missing,
    Unreadable(Arc<str>),
}

impl<'a> AssemblyLoader<'a> {
    pub fn new(input: &'a Assembly, pointer_size: u64) -> AssemblyLoader<'a> {
        let framework = framework::definitions(pointer_size).map(|it| (it.name.full.clone(), Arc::new(it)));
        AssemblyLoader { input, framework: framework.collect(), neighbours: HashMap::new() }
    }

    pub fn definition(&mut self, named: &Arc<Named>) -> Result<Arc<Definition>, LayoutError> {
        let (ty, full) = (Type::Named(named.clone()), &named.name.full);
        let mut assembly = named.name.assembly.clone();
        for _ in 0..MAX_FORWARDS {
            let holder = if assembly == self.input.name {
                self.input
            } else if let Some(known) =
                self.framework.get(full).filter(|_| framework::has_assembly(&assembly))
            {
                return Ok(known.clone());
            } else {
                let read = || Neighbour::beside(self.input, &assembly);
                match self.neighbours.entry(assembly.clone()).or_insert_with(read) {
                    Neighbour::Read(neighbour) => &**neighbour,
                    Neighbour::Missing => return Err(LayoutError::MissingAssembly { ty, assembly }),
                    Neighbour::Unreadable(cause) => {
                        return Err(LayoutError::UnreadableAssembly { ty, cause: cause.clone() });
                    }
                }
            };
            if let Some(definition) = holder.definitions.get(full) {
                return Ok(definition.clone());
            }
            // A nested type moves with the type that encloses it.
            let Some(next) = full.split('+').next().and_then(|outer| holder.forwards.get(outer)) else {
                break;
            };
            assembly = next.clone();
        }
        Err(LayoutError::Undefined { ty, assembly })
    }
}

impl Neighbour {
    fn beside(input: &Assembly, name: &str) -> Neighbour {
        // The name comes from the input, and must not lead out of its folder.
        let Some(folder) = input.path.parent().filter(|_| !name.contains(['/', '\\', ':', '\0'])) else {
            return Neighbour::Missing;
        };
        let path = folder.join(format!("{name}.dll"));
        match Assembly::open_in(&input.files, &path) {
            Ok(assembly) => Neighbour::Read(assembly.into()),
            Err(_) if !input.files.has(&path) => Neighbour::Missing,
            Err(error) => Neighbour::Unreadable(error.to_string().into()),
        }
    }
}
