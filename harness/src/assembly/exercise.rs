//! All that a check does with an assembly's bytes, for the fuzzer and the mutation test.

use super::read::pdb;
use super::{Assembly, Layout, Layouts, Pointee, Runtime, Shape, Type, View};
use crate::model::ValueType;

/// Returns whether the bytes were accepted, and panics on a layout or a location that cannot be right.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(assembly) = Assembly::parse(bytes) else { return false };
    for (runtime, pointer_size) in [(Runtime::Mono, 4), (Runtime::CoreClr, 4), (Runtime::CoreClr, 8)] {
        let mut layouts = Layouts::new(&assembly, runtime, pointer_size);
        for method in &assembly.methods {
            let Ok(call) = layouts.native_call(method) else { continue };
            assert!(call.wasm_type(ValueType::I32).params.len() >= method.params.len());
            call.params.iter().chain(&call.result).for_each(|it| inspect(&mut layouts, it));
        }
        for definition in assembly.definitions.values() {
            let ty = Type::named(definition.name.clone(), true, Vec::new());
            for view in [View::Managed, View::MarshalledFields] {
                match layouts.of(&ty, view) {
                    Ok(layout) => inspect(&mut layouts, &layout),
                    Err(error) => drop(error.to_string()),
                }
            }
        }
    }
    for instance in assembly.instances().unwrap_or_default() {
        let types = instance.method.signature.params.iter().filter_map(|ty| instance.resolve(ty).ok());
        types.for_each(|ty| drop(ty.reflection_name()));
    }
    if let Some(Ok(pdb)) = assembly.embedded_pdb.get(4..).map(|packed| pdb::unpack(packed, 1 << 20)) {
        drop(pdb::documents(&pdb, assembly.pdb_id.as_deref()));
    }
    for method in assembly.linked() {
        let location = method.location("App.dll");
        assert_eq!(location.source.text.get(location.span), Some(method.source_name()));
    }
    true
}

/// Follows a pointer one step.
fn inspect(layouts: &mut Layouts, layout: &Layout) {
    assert!(layout.size > 0 && layout.align.is_power_of_two(), "{layout:?}");
    assert!(layout.fields().iter().all(|it| it.offset + it.layout.size <= layout.size), "{layout:?}");
    match &layout.shape {
        Shape::Pointer(Pointee::Value(ty, view) | Pointee::Elements(ty, view)) => drop(layouts.of(ty, *view)),
        Shape::Pointer(Pointee::Function(signature)) => drop(layouts.indirect_call(signature)),
        Shape::Pointer(Pointee::Delegate(delegate)) => drop(layouts.delegate_call(delegate)),
        _ => {}
    }
}
