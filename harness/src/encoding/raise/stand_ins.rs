//! From tokens back to types.

use std::collections::HashMap;

use super::{Raised, Role, Token};
use crate::encoding::AREA_ALIGN;
use crate::model::{Attributes, Body, Field, Hidden, Scalar, Signature, Type, ValueType};

/// Resolves a struct's token to the first real type that was met under it, as .NET's compiler does.
#[derive(Debug, Default)]
pub struct StandIns {
    parameters: HashMap<Token, Type>,
    /// Kept apart, since a result written `S16` may be an `Int128`, which as a parameter is `l2`.
    results: HashMap<Token, Type>,
}

impl StandIns {
    /// Remembers the structs of a signature. `raised` is what its string raises to.
    pub fn meet(&mut self, signature: &Signature, raised: &Raised) {
        let remember = |cache: &mut HashMap<Token, Type>, token: Token, ty: &Type| {
            if matches!(token, Token::Struct { .. }) {
                cache.entry(token).or_insert_with(|| ty.clone());
            }
        };
        let read_as_argument = signature.hidden.context && !raised.has(Role::Context);
        for (token, ty) in raised.arguments().skip(read_as_argument.into()).zip(&signature.params) {
            remember(&mut self.parameters, token, ty);
        }
        if let Some(ty) = &signature.result {
            remember(&mut self.results, raised.result(), ty);
        }
    }

    /// A signature that the string could have come from.
    pub fn signature(&self, raised: &Raised) -> Signature {
        let resolve = |cache: &HashMap<Token, Type>, token| {
            cache.get(&token).cloned().unwrap_or_else(|| made_up(token))
        };
        let result = raised.result();
        Signature {
            params: raised.arguments().map(|token| resolve(&self.parameters, token)).collect(),
            result: (result != Token::Empty).then(|| resolve(&self.results, result)),
            managed: raised.has(Role::Managed),
            hidden: Hidden {
                this: raised.has(Role::This),
                context: raised.has(Role::Context),
                continuation: raised.has(Role::Continuation),
            },
            ..Signature::default()
        }
    }
}

fn made_up(token: Token) -> Type {
    let size = token.size();
    let bytes = |name: &str, attributes| {
        let fields = Field::numbered([Type::array(Scalar::U8.into(), size)]);
        Type::named(format!("{name}{size}"), Body::Struct(fields), attributes)
    };
    let aligned = |align| Attributes { align: Some(align), ..Attributes::default() };
    match token {
        Token::Empty | Token::Managed => Type::tuple("Empty", []),
        Token::Single(ValueType::I32) => Scalar::I32.into(),
        Token::Single(ValueType::I64) => Scalar::I64.into(),
        Token::Single(ValueType::F32) => Scalar::F32.into(),
        Token::Single(ValueType::F64) => Scalar::F64.into(),
        Token::Single(ValueType::V128) | Token::MultiSlot { slot: ValueType::V128, .. } => {
            Type::Vector { lane: Scalar::U8, lanes: size as u32 }
        }
        Token::MultiSlot { count: 2, .. } => Scalar::I128.into(),
        Token::MultiSlot { .. } => bytes("Wide", Attributes { intrinsic: true, ..aligned(size) }),
        Token::Struct { aligned: true, .. } => bytes("Aligned", aligned(AREA_ALIGN)),
        // A struct of one byte-sized field would be passed as that field.
        Token::Struct { aligned: false, .. } => {
            let attributes = Attributes { size: Some(size), ..Attributes::default() };
            Type::named(format!("Struct{size}"), Body::Struct(Vec::new()), attributes)
        }
    }
}
