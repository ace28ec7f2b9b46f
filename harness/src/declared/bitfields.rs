//! The bitfields of a value, and how each side reads one.

use super::bindings::Bindings;
use super::types::{Kind, Member, Ty, rust_names};

/// For one value. Unions of unions can hold exponentially many.
const MAX_VISITS: usize = 4096;

pub struct Bitfield {
    /// From the start of the whole value.
    pub bit_offset: u64,
    pub width: u64,
    pub is_signed: bool,
    path: Vec<Step>,
    name: String,
}

#[derive(Clone)]
enum Step {
    Field(String),
    /// Counted from 1 within its record, as bindgen counts.
    Anonymous(usize),
    /// The first element of an array with that many dimensions.
    First(usize),
}

/// Those of a C type, up to 64 bits wide.
pub fn bitfields(ty: Ty) -> Vec<Bitfield> {
    let (mut found, mut pending) = (Vec::new(), vec![(ty, 0, Vec::new())]);
    for _ in 0..MAX_VISITS {
        let Some((ty, start, path)) = pending.pop() else { break };
        let then = |step| [path.as_slice(), &[step]].concat();
        if let Kind::Array { element, len: 1.., dimensions } = ty.kind() {
            pending.push((ty.to(*element), start, then(Step::First(*dimensions))));
        }
        let mut anonymous = 0;
        for Member { name, ty: inner, bit_offset, width } in ty.members() {
            let (inner, bit_offset) = (ty.to(*inner), start + bit_offset);
            match (width, inner.kind()) {
                (Some(width @ 1..=64), Kind::Scalar(scalar) | Kind::Enum { tag: scalar, .. }) => {
                    let (path, name) = (path.clone(), name.clone());
                    found.push(Bitfield {
                        bit_offset,
                        width: *width,
                        is_signed: scalar.is_signed(),
                        path,
                        name,
                    });
                }
                (None, Kind::Record { .. }) if name.is_empty() => {
                    anonymous += 1;
                    pending.push((inner, bit_offset, then(Step::Anonymous(anonymous))));
                }
                (None, Kind::Record { .. } | Kind::Array { .. }) => {
                    pending.push((inner, bit_offset, then(Step::Field(name.clone()))));
                }
                _ => {}
            }
        }
    }
    found
}

impl Bitfield {
    /// Such as `.steps[0].delta`.
    pub fn in_c(&self) -> String {
        let step = |step: &Step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Anonymous(_) => String::new(),
            Step::First(dimensions) => "[0]".repeat(*dimensions),
        };
        format!("{}.{}", self.path.iter().map(step).collect::<String>(), self.name)
    }

    /// A call of bindgen's accessor on the value of type `ty` at `address`. `None` if there is no accessor.
    pub fn in_rust(&self, mut ty: Ty, mut address: u64, bindings: &Bindings) -> Option<String> {
        for step in &self.path {
            let names = match (step, ty.kind()) {
                (Step::First(_), Kind::Array { element, .. }) => {
                    ty = ty.to(*element);
                    continue;
                }
                (Step::First(_), _) => return None,
                (Step::Field(name), _) => rust_names(name),
                (Step::Anonymous(number), _) => rust_names(&format!("__bindgen_anon_{number}")),
            };
            let member =
                names.iter().find_map(|name| ty.members().iter().find(|member| member.name == *name))?;
            (ty, address) = (ty.to(member.ty), address + member.offset());
        }
        let path = &ty.node().name;
        let owner = path.rsplit("::").next().filter(|_| ty.members().iter().any(Member::holds_bitfields))?;
        let exists = |method: &String| bindings.methods.contains(&(owner.to_owned(), method.clone()));
        let method = rust_names(&self.name).into_iter().find(exists)?;
        Some(format!("({address} as *const {path}).read_unaligned().{method}()"))
    }
}
