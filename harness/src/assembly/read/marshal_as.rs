//! The blob of a `MarshalAs` (II.23.4).

use super::cursor::Cursor;
use crate::assembly::{CharSet, MarshalAs, NativeType};
use crate::model::Result;

const UNSPECIFIED: u32 = 0x50;

/// The members of the enum `UnmanagedType`, by their numbers.
const NAMES: &str = "- - Bool I1 U1 I2 U2 I4 U4 I8 U8 R4 R8 - - Currency - - - BStr LPStr LPWStr LPTStr ByValTStr - \
    IUnknown IDispatch Struct Interface SafeArray ByValArray SysInt SysUInt - VBByRefStr AnsiBStr TBStr \
    VariantBool FunctionPtr - AsAny - LPArray LPStruct CustomMarshaler Error IInspectable HString LPUTF8Str";
const CUSTOM_MARSHALER: u32 = 44;

pub fn meaning(mut blob: Cursor) -> Result<MarshalAs> {
    let native = native_type(blob.compressed()?);
    let (len, element) = match native {
        NativeType::ByValTStr | NativeType::ByValArray => (optional(&mut blob)?, optional(&mut blob)?),
        NativeType::LPArray => (None, optional(&mut blob)?),
        _ => (None, None),
    };
    let element = element.filter(|&code| code != UNSPECIFIED).map(native_type);
    Ok(MarshalAs { native, element, len: len.unwrap_or(0) })
}

/// As C# writes it on a parameter or a result.
pub fn text(mut blob: Cursor) -> Result<String> {
    let code = blob.compressed()?;
    let mut arguments = vec![name(code)];
    if native_type(code) == NativeType::LPArray {
        let (element, index) = (optional(&mut blob)?, optional(&mut blob)?);
        let (len, has_index) = (optional(&mut blob)?, optional(&mut blob)? != Some(0));
        arguments
            .extend(element.filter(|&it| it != UNSPECIFIED).map(|it| format!("ArraySubType = {}", name(it))));
        arguments.extend(index.filter(|_| has_index).map(|it| format!("SizeParamIndex = {it}")));
        arguments.extend(len.map(|it| format!("SizeConst = {it}")));
    } else if code == CUSTOM_MARSHALER {
        let (_guid, _native_name) = (blob.string()?, blob.string()?);
        arguments.push(format!("MarshalType = {:?}", blob.string()?));
        arguments.extend(
            Some(blob.string()?).filter(|it| !it.is_empty()).map(|it| format!("MarshalCookie = {it:?}")),
        );
    }
    Ok(format!("MarshalAs({})", arguments.join(", ")))
}

fn optional(blob: &mut Cursor) -> Result<Option<u32>> {
    (!blob.rest.is_empty()).then(|| blob.compressed()).transpose()
}

fn name(code: u32) -> String {
    let name = NAMES.split(' ').nth(code as usize).filter(|&name| name != "-");
    name.map_or_else(|| format!("(UnmanagedType){code}"), |name| format!("UnmanagedType.{name}"))
}

fn native_type(code: u32) -> NativeType {
    match code {
        2 => NativeType::Bool,
        3..=10 => NativeType::Integer { size: 1 << ((code - 3) / 2), is_signed: code % 2 == 1 },
        11 => NativeType::Float { size: 4 },
        12 => NativeType::Float { size: 8 },
        20 | 35 | 48 => NativeType::Text(CharSet::Ansi),
        19 | 21 | 36 => NativeType::Text(CharSet::Unicode),
        22 => NativeType::LPTStr,
        23 => NativeType::ByValTStr,
        27 => NativeType::Struct,
        30 => NativeType::ByValArray,
        31 | 32 => NativeType::NativeInteger,
        37 => NativeType::VariantBool,
        38 => NativeType::FunctionPtr,
        40 | CUSTOM_MARSHALER => NativeType::Opaque,
        42 => NativeType::LPArray,
        43 => NativeType::LPStruct,
        45 => NativeType::Integer { size: 4, is_signed: true },
        _ => NativeType::Other,
    }
}
