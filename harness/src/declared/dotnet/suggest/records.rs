//! C's structs and unions in C#.

use super::types::{is_class, keyword};
use super::{MAX_ALIGN, Translated, Translator};
use crate::assembly::{Placed, Spelled, Type, View, identifier};
use crate::declared::graph::{Member, Ty};

impl Translator<'_, '_> {
    /// Bitfields are left out, with room for them.
    pub(super) fn record(&mut self, name: &str, c: Ty, own: Option<&Type>) -> Translated<String> {
        let mut members = c.fields();
        members.retain(|it| it.width.is_none() && c.to(it.ty).size() > 0);
        let (is_sequential, is_class) = (lies_in_sequence(c, &members), own.is_some_and(is_class));
        let own = own.and_then(|ty| self.layouts.of(ty, View::MarshalledFields).ok());
        let own_fields = own.as_ref().map_or(&[][..], |layout| layout.fields());

        let mut body = String::new();
        for (n, member) in members.iter().enumerate() {
            let is_namesake = |field: &&Placed| field.name.eq_ignore_ascii_case(&member.name);
            let by_position = own_fields.get(n).filter(|_| own_fields.len() == members.len());
            let own = own_fields.iter().find(is_namesake).or(by_position).map(|field| &field.layout.ty);
            // A reference may not overlap another field, and must be aligned.
            let own = own.filter(|ty| is_sequential || !is_reference(ty));
            let (ty, field) = (c.to(member.ty), identifier(&member.name, n));
            // A member may not have the name of its type.
            let field = if field == name { field + "_" } else { field };
            let (spelled, suffix) =
                match ty.element().and_then(|it| Some((it, ty.size().checked_div(it.size())?))) {
                    Some((element, len)) => self.array(ty, element, len, own, is_class)?,
                    None if is_sequential => (self.attributed(ty, own)?, String::new()),
                    None => (Spelled::plain(self.bare(ty, own)?), String::new()),
                };
            let offset =
                if is_sequential { String::new() } else { format!("[FieldOffset({})] ", member.offset()) };
            body += &format!("    {offset}{}public {} {field}{suffix};\n", spelled.attribute(""), spelled.ty);
        }
        let attribute = match is_sequential {
            true if is_class => "[StructLayout(LayoutKind.Sequential)]\n".to_owned(),
            true => String::new(),
            false => format!("[StructLayout(LayoutKind.Explicit, Size = {})]\n", c.size()),
        };
        let safety = if body.contains('*') || body.contains("];") { "unsafe " } else { "" };
        Ok(format!("{attribute}{safety}{} {name} {{\n{body}}}", if is_class { "class" } else { "struct" }))
    }

    /// Its type, and what follows the field's name.
    fn array(
        &mut self,
        c: Ty,
        element: Ty,
        len: u64,
        own: Option<&Type>,
        is_in_class: bool,
    ) -> Translated<(Spelled, String)> {
        let spelled = match (own, element.scalar().and_then(keyword)) {
            (Some(Type::String), _) if element.size() == 1 => {
                Spelled::marshalled("string", &format!("ByValTStr, SizeConst = {len}"))
            }
            (Some(Type::Array(inner)), _) if element.element().is_none() => {
                let ty = self.bare(element, Some(inner))? + "[]";
                Spelled::marshalled(ty, &format!("ByValArray, SizeConst = {len}"))
            }
            (_, Some(keyword)) if !is_in_class => {
                return Ok((Spelled::plain(format!("fixed {keyword}")), format!("[{len}]")));
            }
            _ => Spelled::plain(self.bare(c, None)?),
        };
        Ok((spelled, String::new()))
    }
}

fn is_reference(ty: &Type) -> bool {
    matches!(ty, Type::String | Type::Array(_)) || is_class(ty)
}

/// Whether .NET's default layout puts these members where C has them.
fn lies_in_sequence(c: Ty, members: &[Member]) -> bool {
    let (mut end, mut most) = (0_u64, 1);
    for member in members {
        let (bytes, inner) = (member.bytes(c), innermost(c.to(member.ty)));
        let align = match inner.is_record() {
            true => inner.node().align.filter(|_| is_plain_record(inner)).unwrap_or(0),
            false => inner.size(),
        };
        if !(1..=MAX_ALIGN).contains(&align) || bytes.start != end.next_multiple_of(align) {
            return false;
        }
        (end, most) = (bytes.end, most.max(align));
    }
    end > 0 && end.next_multiple_of(most) == c.size() && c.node().align.is_none_or(|align| align == most)
}

/// Whether C# surely aligns it as C does. Records within it are not looked into, to keep this quick.
fn is_plain_record(c: Ty) -> bool {
    let is_plain = |it: &Member| it.width.is_none() && !innermost(c.to(it.ty)).is_record();
    c.members().iter().all(is_plain) && lies_in_sequence(c, c.members())
}

fn innermost(ty: Ty<'_>) -> Ty<'_> {
    std::iter::successors(Some(ty), |it| it.element()).last().unwrap_or(ty)
}
