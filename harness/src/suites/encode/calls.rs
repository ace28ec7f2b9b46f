//! The calls that a subject gives the gate.

use std::sync::Arc;

use crate::finding::{Arrangement, Call};
use crate::model::{Pointer, Scalar, Shape, Signature, Subject, Target, Type};
use crate::probe::{Lowering, Probe};

/// Why the format has nothing to say about a subject.
pub fn outside_the_format(subject: &Subject, target: Target) -> Option<&'static str> {
    let types = match &subject.shape {
        Shape::Function(Signature { fixed: Some(_), .. }) => {
            return Some("signature strings cannot represent a variadic call");
        }
        Shape::Function(signature) => signature.types().collect(),
        Shape::Type(ty) => vec![ty],
    };
    if types.iter().any(|ty| ty.holds_bit_int()) {
        return Some("signature strings cannot represent a `BitInt`");
    }
    let has_f128 = || types.iter().any(|ty| ty.holds(|scalar| scalar == Scalar::F128));
    (target.long_double_align != 16 && has_f128())
        .then_some("signature strings take an `f128` to be 16-aligned, and on this target it is not")
}

/// A declared function as written. A type in a frame, then in each standard arrangement, native and managed.
pub fn of<'a>(subject: &'a Subject, lowering: &mut Lowering) -> Vec<Probe<'a>> {
    let native = Probe::all_of(subject, lowering);
    let Shape::Type(ty) = &subject.shape else { return native };
    let managed = |arrangement, signature: &Signature| {
        let signature = Arc::new(Signature { managed: true, ..signature.clone() });
        Probe { subject, call: Call { arrangement, signature } }
    };
    // The `i64` leaves the type 8-aligned unless it asks for more, and the pointer shows where it ends.
    let frame = Signature::native([Scalar::I64.into(), ty.clone(), Type::Pointer(Pointer::Raw)], None);
    let mut probes = vec![managed(Some(Arrangement::InAFrame), &frame)];
    for probe in native {
        let twin = managed(probe.call.arrangement, &probe.call.signature);
        probes.extend([probe, twin]);
    }
    probes
}

/// Whether it is the call that stands for its subject in the table of signatures.
pub fn is_listed(probe: &Probe) -> bool {
    matches!(probe.call.arrangement, None | Some(Arrangement::InAFrame))
}

/// Such as "`Guid`, in and out: fn(Guid) -> Guid".
pub fn describe(probe: &Probe) -> String {
    let how = probe.call.arrangement.map(|how| format!(", {how}")).unwrap_or_default();
    format!("`{}`{how}: {}", probe.subject.name, probe.call.signature)
}
