#[cfg(feature = "run")]
mod desktop;
#[cfg(feature = "run")]
mod generated;
mod layouts;
mod reading;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Assembly, Method, Type};

/// The sources are beside them.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/dotnet").join(name)
}

fn types() -> Assembly {
    Assembly::open(&fixture("Types.dll")).unwrap()
}

fn method(assembly: &Assembly, name: &str) -> Arc<Method> {
    assembly.methods.iter().rfind(|method| method.source_name() == name).unwrap().clone()
}

fn value_type(assembly: &Assembly, full: &str) -> Type {
    Type::named(assembly.definitions[full].name.clone(), true, Vec::new())
}
