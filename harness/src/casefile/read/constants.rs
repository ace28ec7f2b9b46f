//! Integer constant expressions, for array lengths, lane counts and discriminants.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, UnOp};

use super::error::{SpannedError, Stop, gather, skip};
use super::items::{Namespace, path_text, segments};
use super::names::Meaning;
use super::resolver::{ItemValue, Resolver};
use super::{library, mentions};
use crate::model::{Scalar, Target, Type, scalar_size};

const TOO_HARD: &str = "it needs a constant that is more than integer arithmetic";

#[derive(Clone, Copy)]
pub struct Integer {
    /// A `u128` above `i128::MAX` is held as its bits.
    pub value: i128,
    /// `None` for a literal, which takes its type from its surroundings.
    ty: Option<Scalar>,
}

/// `value as ty`.
pub fn wrap(value: i128, ty: Scalar, target: Target) -> i128 {
    let spare = 128 - 8 * scalar_size(ty, target);
    if ty.is_signed() {
        value << spare >> spare
    } else {
        ((value << spare).cast_unsigned() >> spare).cast_signed()
    }
}

impl Resolver<'_> {
    pub fn constant(&mut self, item: &syn::ItemConst) -> Result<Integer, Stop> {
        let ty = self.integer_type(&item.ty)?;
        Ok(Integer { value: self.evaluate_as(&item.expr, ty)?, ty: Some(ty) })
    }

    pub fn length(&mut self, expr: &Expr) -> Result<u64, Stop> {
        Ok(self.evaluate_as(expr, Scalar::Usize)? as u64)
    }

    pub fn evaluate_as(&mut self, expr: &Expr, ty: Scalar) -> Result<i128, Stop> {
        let value = self.evaluate(expr, ty)?.value;
        if wrap(value, ty, self.items.target) != value {
            return Err(SpannedError::invalid(
                expr.span(),
                format!("{value} does not fit in `{}`", ty.name()),
            )
            .into());
        }
        Ok(value)
    }

    fn integer_type(&mut self, ty: &syn::Type) -> Result<Scalar, Stop> {
        match *self.ty(ty)?.ty.held() {
            Type::Scalar(scalar) if !scalar.is_float() => Ok(scalar),
            _ => skip(TOO_HARD),
        }
    }

    /// Literals are of type `expected`.
    fn evaluate(&mut self, expr: &Expr, expected: Scalar) -> Result<Integer, Stop> {
        let target = self.items.target;
        match expr {
            Expr::Lit(it) => literal(&it.lit, expected),
            Expr::Paren(it) => self.evaluate(&it.expr, expected),
            Expr::Block(it) => match &it.block.stmts[..] {
                [syn::Stmt::Expr(inner, None)] => self.evaluate(inner, expected),
                _ => skip(TOO_HARD),
            },
            Expr::Path(it) if it.qself.is_none() => self.named_constant(&it.path),
            Expr::Call(call) if call.args.is_empty() => self.layout_query(&call.func),
            Expr::Cast(cast) => {
                let (inner, ty) = (self.evaluate(&cast.expr, Scalar::I128), self.integer_type(&cast.ty)?);
                Ok(Integer { value: wrap(inner?.value, ty, target), ty: Some(ty) })
            }
            Expr::Unary(unary) => {
                let Integer { value, ty } = self.evaluate(&unary.expr, expected)?;
                match unary.op {
                    UnOp::Neg(_) => Ok(Integer { value: value.wrapping_neg(), ty }),
                    UnOp::Not(_) => Ok(Integer { value: wrap(!value, ty.unwrap_or(expected), target), ty }),
                    _ => skip(TOO_HARD),
                }
            }
            Expr::Binary(binary) => {
                let sides = gather([&binary.left, &binary.right].map(|side| self.evaluate(side, expected)))?;
                let [left, right] = sides[..] else { return skip(TOO_HARD) };
                apply(binary.op, left, right, expected, target)
            }
            _ => skip(TOO_HARD),
        }
    }

    fn named_constant(&mut self, path: &syn::Path) -> Result<Integer, Stop> {
        match self.names.find(self.current, path, Namespace::Values) {
            Meaning::Item(id) => match self.value(id)? {
                ItemValue::Constant(integer) => Ok(integer),
                _ => skip(TOO_HARD),
            },
            Meaning::Outside(ref outside)
                if let [.., ty, member] = &outside[..]
                    && let Some(ty) = library::integer(ty) =>
            {
                let target = self.items.target;
                let bits = 8 * scalar_size(ty, target);
                let min = if ty.is_signed() { -1 << (bits - 1) } else { 0 };
                match &**member {
                    "MIN" => Ok(Integer { value: min, ty: Some(ty) }),
                    "MAX" => Ok(Integer { value: wrap(!min, ty, target), ty: Some(ty) }),
                    "BITS" => Ok(Integer { value: bits.into(), ty: Some(Scalar::U32) }),
                    _ => Err(SpannedError::unknown(path.span(), "constant", &path_text(path)).into()),
                }
            }
            Meaning::Outside(_) => {
                Err(SpannedError::unknown(path.span(), "constant", &path_text(path)).into())
            }
            Meaning::Library(_) | Meaning::Associated => skip(TOO_HARD),
        }
    }

    /// `size_of::<T>()` or `align_of::<T>()`.
    fn layout_query(&mut self, function: &Expr) -> Result<Integer, Stop> {
        let Expr::Path(syn::ExprPath { path, .. }) = function else { return skip(TOO_HARD) };
        let value = match (segments(path).last().map(String::as_str), mentions::arguments(path).next()) {
            (Some("size_of"), Some(syn::GenericArgument::Type(ty))) => self.ty(ty)?.size,
            (Some("align_of"), Some(syn::GenericArgument::Type(ty))) => self.ty(ty)?.align,
            _ => return skip(TOO_HARD),
        };
        Ok(Integer { value: value.into(), ty: Some(Scalar::Usize) })
    }
}

fn literal(literal: &Lit, expected: Scalar) -> Result<Integer, Stop> {
    let (value, ty) = match literal {
        Lit::Byte(byte) => (byte.value().into(), Some(Scalar::U8)),
        Lit::Char(character) => (u32::from(character.value()).into(), Some(Scalar::U32)),
        Lit::Bool(flag) => (flag.value.into(), Some(Scalar::U8)),
        Lit::Int(digits) => {
            let as_bits = || digits.base10_parse::<u128>().map(u128::cast_signed);
            let value = digits.base10_parse::<i128>().or_else(|error| match expected {
                Scalar::I128 | Scalar::U128 => as_bits(),
                _ => Err(error),
            });
            (value.map_err(|_| overflow(digits.span()))?, library::integer(digits.suffix()))
        }
        _ => return skip(TOO_HARD),
    };
    Ok(Integer { value, ty })
}

fn apply(
    op: BinOp,
    left: Integer,
    right: Integer,
    expected: Scalar,
    target: Target,
) -> Result<Integer, Stop> {
    let is_shift = matches!(op, BinOp::Shl(_) | BinOp::Shr(_));
    let ty = if is_shift { left.ty } else { left.ty.or(right.ty) };
    let actual = ty.unwrap_or(expected);
    let (a, b) = (left.value, right.value);
    let shift = u64::try_from(b).ok().filter(|&by| by < 8 * scalar_size(actual, target));
    let value = match op {
        BinOp::BitAnd(_) => Some(a & b),
        BinOp::BitOr(_) => Some(a | b),
        BinOp::BitXor(_) => Some(a ^ b),
        BinOp::Shl(_) => shift.map(|by| wrap(a << by, actual, target)),
        _ if actual == Scalar::U128 && (a < 0 || b < 0) => {
            return skip("it needs arithmetic above `i128::MAX`");
        }
        BinOp::Shr(_) => shift.map(|by| a >> by),
        BinOp::Add(_) => a.checked_add(b),
        BinOp::Sub(_) => a.checked_sub(b),
        BinOp::Mul(_) => a.checked_mul(b),
        BinOp::Div(_) => a.checked_div(b),
        BinOp::Rem(_) => a.checked_rem(b),
        _ => return skip(TOO_HARD),
    };
    Ok(Integer { value: value.ok_or_else(|| overflow(op.span()))?, ty })
}

fn overflow(span: Span) -> SpannedError {
    SpannedError::invalid(span, "this constant overflows or divides by zero")
}
