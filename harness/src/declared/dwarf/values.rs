//! The values of constants, read from an object file's data by their types.

use crate::call::number;
use crate::declared::front_end::ConstantValue;
use crate::declared::graph::{Kind, Ty};
use crate::model::Scalar;

/// Segments with their addresses, in order.
pub struct Data<'a>(Vec<(u64, &'a [u8])>);

impl<'a> Data<'a> {
    pub fn new(mut segments: Vec<(u64, &'a [u8])>) -> Data<'a> {
        segments.sort_by_key(|&(start, bytes)| (start, bytes.len()));
        Data(segments)
    }

    /// `None` for anything but a number or a string.
    pub fn value(&self, ty: Ty, address: u64) -> Option<ConstantValue> {
        if is_bytes(ty) {
            return self.text(address, ty.size());
        }
        let ty = ty.unwrapped();
        let bits = |offset: u64, size: u64| self.bytes(address + offset, size).map(number);
        match (ty.scalar(), ty.pointee(), ty.members()) {
            (Some(scalar), ..) => decode(scalar, ty.size(), bits(0, ty.size())?),
            (_, Some(target), _) if is_bytes(target) => self.text(bits(0, ty.size())? as u64, target.size()),
            // A slice or a `str`.
            (.., [data, len]) if len.name == "length" => {
                let half = ty.size() / 2;
                let element = ty.to(data.ty).pointee()?;
                let (start, len) = (bits(data.offset(), half)? as u64, bits(len.offset(), half)? as u64);
                self.text(start, len).filter(|_| element.size() <= 1)
            }
            _ => None,
        }
    }

    fn text(&self, address: u64, len: u64) -> Option<ConstantValue> {
        let bytes = if len == 0 { &[] } else { self.bytes(address, len)? };
        Some(ConstantValue::Text(bytes.strip_suffix(&[0]).unwrap_or(bytes).to_vec()))
    }

    fn bytes(&self, address: u64, len: u64) -> Option<&'a [u8]> {
        let (start, bytes) =
            self.0.get(self.0.partition_point(|(start, _)| *start <= address).checked_sub(1)?)?;
        bytes.get((address - start) as usize..)?.get(..len as usize)
    }
}

fn is_bytes(ty: Ty) -> bool {
    ty.element().is_some_and(|element| matches!(element.kind(), Kind::Scalar(Scalar::I8 | Scalar::U8)))
}

fn decode(scalar: Scalar, size: u64, bits: u128) -> Option<ConstantValue> {
    let spare = 128 - 8 * size.clamp(1, 16);
    Some(match scalar {
        Scalar::F32 => ConstantValue::Float(f32::from_bits(bits as u32).into()),
        Scalar::F64 => ConstantValue::Float(f64::from_bits(bits as u64)),
        Scalar::F128 => return None,
        _ if scalar.is_signed() => ConstantValue::Integer((bits << spare).cast_signed() >> spare),
        _ => ConstantValue::Integer(bits.cast_signed()),
    })
}
