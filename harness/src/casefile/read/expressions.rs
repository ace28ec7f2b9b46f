//! Type expressions, as held by value.

use proc_macro2::Span;
use syn::GenericArgument;
use syn::spanned::Spanned;

use super::error::{SpannedError, Stop, skip};
use super::items::{Namespace, path_text};
use super::library::LibraryItem;
use super::measured::SizedType;
use super::mentions::{self, Tail};
use super::names::Meaning;
use super::resolver::{ItemValue, Resolver};
use crate::model::{LibraryType, Pointer, Scalar, Type, View};

impl Resolver<'_> {
    pub fn ty(&mut self, ty: &syn::Type) -> Result<SizedType, Stop> {
        match ty {
            syn::Type::Path(it) if it.qself.is_none() => self.path(&it.path),
            syn::Type::Paren(it) => self.ty(&it.elem),
            syn::Type::Ptr(it) => self.pointer(&it.elem, Pointer::Raw, None),
            syn::Type::Reference(it) => {
                self.pointer(&it.elem, Pointer::Reference, Some(Pointer::OptionalReference))
            }
            syn::Type::FnPtr(_) => self
                .nullable(Type::Pointer(Pointer::Function), Some(Type::Pointer(Pointer::OptionalFunction))),
            syn::Type::Array(it) => {
                let (element, len) = (self.ty(&it.elem), self.length(&it.len));
                if let Err(Stop::Bad(fault)) = len {
                    return Err(fault.into());
                }
                let element = element?;
                let array = Type::array(element.ty.clone(), len?);
                Ok(self.measurer.measure(array, &[element], it.bracket_token.span.join())?)
            }
            syn::Type::Tuple(it) if it.elems.is_empty() => self.leaf(LibraryType::Unit.empty()),
            syn::Type::Tuple(_) => skip("a tuple has no C layout"),
            syn::Type::Slice(_) | syn::Type::TraitObject(_) => {
                skip("a slice or trait object has no fixed size")
            }
            syn::Type::Never(_) => skip("`!` has no values"),
            syn::Type::ImplTrait(_) => skip("`impl Trait` is generic"),
            syn::Type::Macro(it) => skip(format!("the macro `{}!` is not expanded", path_text(&it.mac.path))),
            syn::Type::Path(_) => skip("associated types are not resolved"),
            _ => Err(SpannedError::invalid(ty.span(), "a type is needed here").into()),
        }
    }

    pub fn leaf(&mut self, ty: Type) -> Result<SizedType, Stop> {
        self.nullable(ty, None)
    }

    fn nullable(&mut self, ty: Type, optional: Option<Type>) -> Result<SizedType, Stop> {
        let mut measured = self.measurer.measure(ty, &[], Span::call_site())?;
        measured.optional = optional;
        Ok(measured)
    }

    fn pointer(
        &mut self,
        pointee: &syn::Type,
        kind: Pointer,
        optional: Option<Pointer>,
    ) -> Result<SizedType, Stop> {
        let fat = match mentions::tail(self.current, pointee, &self.names) {
            Tail::Sized => false,
            Tail::Unsized => true,
            Tail::Item(id) => self.unsized_items[id],
        };
        if fat {
            return skip("a pointer to a slice, string or trait object is a fat pointer, which C lacks");
        }
        self.nullable(Type::Pointer(kind), optional.map(Type::Pointer))
    }

    fn path(&mut self, path: &syn::Path) -> Result<SizedType, Stop> {
        match self.names.find(self.current, path, Namespace::Types) {
            Meaning::Item(id)
                if mentions::arguments(path).next().is_some() && !self.items.all[id].is_generic() =>
            {
                Err(wrong_arguments(path, "no arguments"))
            }
            Meaning::Item(id) if let ItemValue::Type(measured) = self.value(id)? => Ok(measured),
            Meaning::Library(library) => self.library(library, path),
            Meaning::Associated => skip("associated types are not resolved"),
            Meaning::Item(_) | Meaning::Outside(_) => {
                Err(SpannedError::unknown(path.span(), "type", &path_text(path)).into())
            }
        }
    }

    fn library(&mut self, library: LibraryItem, path: &syn::Path) -> Result<SizedType, Stop> {
        let arguments: Vec<_> = mentions::arguments(path).collect();
        match (library, &arguments[..]) {
            (LibraryItem::Opaque | LibraryItem::Unsized, _) => {
                skip(format!("`{}` has no C counterpart", path_text(path)))
            }
            (LibraryItem::Marker(marker), _) => self.leaf(marker.empty()),
            (LibraryItem::Scalar(scalar), []) => self.leaf(scalar.into()),
            (LibraryItem::V128, []) => self.leaf(Type::Vector { lane: Scalar::I32, lanes: 4 }),
            (LibraryItem::NonZero(Some(scalar)), []) => self.non_zero(scalar.into()),
            (LibraryItem::NonZero(None), [GenericArgument::Type(inner)]) => {
                let inner = self.ty(inner)?.ty;
                self.non_zero(inner)
            }
            (LibraryItem::NonNull, [GenericArgument::Type(pointee)]) => {
                let pointer = self.pointer(pointee, Pointer::Reference, None)?.ty;
                let optional =
                    self.wrapped(LibraryType::OptionalNonNull, Type::Pointer(Pointer::OptionalReference));
                self.nullable(self.wrapped(LibraryType::NonNull, pointer), Some(optional))
            }
            (LibraryItem::Option, [GenericArgument::Type(inner)]) => match self.ty(inner)?.optional {
                Some(optional) => self.leaf(optional),
                None => skip("`Option` has a C counterpart only around a type that cannot be null"),
            },
            (LibraryItem::Wrapper { kind, hides_null }, [GenericArgument::Type(inner)]) => {
                let mut measured = self.ty(inner)?;
                let optional = measured.optional.take().filter(|_| !hides_null);
                if let Some(kind) = kind.filter(|_| self.view == View::Compiled) {
                    measured =
                        self.measurer.measure(kind.around(measured.ty.clone()), &[measured], path.span())?;
                }
                measured.optional = optional;
                Ok(measured)
            }
            (LibraryItem::Simd, [GenericArgument::Type(lane), lanes]) => self.vector(lane, lanes),
            (LibraryItem::BitInt { signed }, [bits]) => self.bit_int(bits, signed),
            (LibraryItem::BitInt { .. }, _) => Err(wrong_arguments(path, "a number of bits")),
            (LibraryItem::Simd, _) => Err(wrong_arguments(path, "a lane type and a lane count")),
            (LibraryItem::Scalar(_) | LibraryItem::V128 | LibraryItem::NonZero(Some(_)), _) => {
                Err(wrong_arguments(path, "no arguments"))
            }
            _ => Err(wrong_arguments(path, "one type argument")),
        }
    }

    /// The encoders see only what a wrapper holds, since .NET has no such types.
    fn wrapped(&self, wrapper: LibraryType, held: Type) -> Type {
        match self.view {
            View::Compiled => wrapper.around(held),
            View::Declared => held,
        }
    }

    /// Without `Option` it is read as its integer, because the values that are tried include zero.
    fn non_zero(&mut self, integer: Type) -> Result<SizedType, Stop> {
        self.nullable(integer.clone(), Some(self.wrapped(LibraryType::OptionalNonZero, integer)))
    }

    fn count(&mut self, count: &GenericArgument) -> Result<u64, Stop> {
        match count {
            GenericArgument::Const(expr) => self.length(expr),
            GenericArgument::Type(syn::Type::Path(it)) => self.length(&syn::Expr::Path(syn::ExprPath {
                attrs: Vec::new(),
                qself: None,
                path: it.path.clone(),
            })),
            _ => Ok(0),
        }
    }

    fn bit_int(&mut self, count: &GenericArgument, signed: bool) -> Result<SizedType, Stop> {
        match u8::try_from(self.count(count)?) {
            Ok(bits @ ..=128) if bits > u8::from(signed) => self.leaf(Scalar::BitInt { bits, signed }.into()),
            _ => Err(SpannedError::invalid(
                count.span(),
                "a `BitInt` has 2 to 128 bits, and a `UBitInt` 1 to 128",
            )
            .into()),
        }
    }

    fn vector(&mut self, lane: &syn::Type, count: &GenericArgument) -> Result<SizedType, Stop> {
        let lanes = self.count(count);
        let lane = match *self.ty(lane)?.ty.held() {
            Type::Scalar(scalar) if !matches!(scalar, Scalar::Bool | Scalar::BitInt { .. }) => scalar,
            _ => {
                return Err(SpannedError::invalid(
                    lane.span(),
                    "the lanes of a `Simd` are integers or floats",
                )
                .into());
            }
        };
        match u32::try_from(lanes?) {
            Ok(lanes) if lanes.is_power_of_two() => self.leaf(Type::Vector { lane, lanes }),
            _ => {
                Err(SpannedError::invalid(count.span(), "the lane count of a `Simd` is a power of two")
                    .into())
            }
        }
    }
}

fn wrong_arguments(path: &syn::Path, expected: &str) -> Stop {
    SpannedError::invalid(path.span(), format!("`{}` takes {expected}", path_text(path))).into()
}
