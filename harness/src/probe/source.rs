//! The source of a probe module, and which of its lines belong to which type or function.

use super::{Function, TypeKey, TypeTable};
use crate::model::Layout;

/// Declares the types of the model in one language. Each text that it returns is whole lines.
pub trait Emitter: Sync + std::fmt::Debug {
    /// Why the language cannot express this type, whatever its fields are.
    fn lacks(&self, _layout: &Layout) -> Option<&'static str> {
        None
    }

    /// Whether its compilers are likely to refuse a function that passes this type. A wrong guess costs only time.
    fn may_refuse(&self, _layout: &Layout) -> bool {
        false
    }

    /// If not, a variadic function gets a caller alone.
    fn defines_variadics(&self) -> bool {
        false
    }

    /// An emitter whose text compiles sooner, but uses internals of the compiler that any release may drop.
    fn quicker(&self) -> Option<&'static dyn Emitter> {
        None
    }

    fn types(&self, types: &TypeTable) -> TypeSource;

    /// The import, the exported callee and the exported caller.
    fn function(&self, types: &TypeTable, index: usize, function: &Function) -> String;
}

/// The parts of a source that are not functions.
pub struct TypeSource {
    /// What comes first, with the import of [`CONSUME`](super::CONSUME).
    pub prelude: String,
    /// Each type of the table under its name there. Empty for one that the language writes inline.
    pub declarations: Vec<String>,
    /// Defines [`LAYOUTS`](super::LAYOUTS), as [`TypeTable::report_len`] describes it.
    pub report: String,
}

/// The text of one module.
#[derive(Debug)]
pub struct ProbeSource {
    pub text: String,
    /// The types whose layouts it reports.
    pub types: TypeTable,
    pub defined: Vec<Defined>,
    /// The line on which each piece starts, with what it is about.
    starts: Vec<(usize, Option<Piece>)>,
}

/// A function for which a source has an import and a caller.
#[derive(Clone, Copy, Debug)]
pub struct Defined {
    pub number: usize,
    /// Not every language can define a variadic function.
    pub has_callee: bool,
}

/// What some lines of a source define.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Type(TypeKey),
    /// With its index in the batch.
    Function(usize),
}

impl ProbeSource {
    /// Each function comes with its index in the batch, and a caption for whoever reads the source.
    pub fn generated(emitter: &dyn Emitter, functions: &[(usize, &str, &Function)]) -> ProbeSource {
        let places = functions.iter().flat_map(|(_, _, function)| function.places());
        let types = TypeTable::of(places.map(|place| &place.layout));
        let TypeSource { prelude, declarations, report } = emitter.types(&types);
        let declared = types.types().map(|layout| Some(Piece::Type(TypeKey::of(layout))));
        let definition = |&(index, caption, function): &(usize, &str, &Function)| {
            // Escaping removes line breaks, and the full stop keeps a final backslash from continuing the comment.
            let caption = caption.escape_default();
            (
                Some(Piece::Function(index)),
                format!("\n// {caption}.\n{}", emitter.function(&types, index, function)),
            )
        };
        let pieces = std::iter::once((None, prelude))
            .chain(declared.zip(declarations))
            .chain(functions.iter().map(definition))
            .chain([(None, format!("\n{report}"))]);
        let defined = functions.iter().map(|&(number, _, function)| Defined {
            number,
            has_callee: function.fixed.is_none() || emitter.defines_variadics(),
        });
        let source = ProbeSource::of_pieces(pieces, defined.collect());
        ProbeSource { types, ..source }
    }

    /// A source that reports no layouts. Each piece is whole lines.
    pub fn of_pieces(
        pieces: impl IntoIterator<Item = (Option<Piece>, String)>,
        defined: Vec<Defined>,
    ) -> ProbeSource {
        let (mut text, mut starts, mut line) = (String::new(), Vec::new(), 1);
        for (piece, lines) in pieces {
            starts.push((line, piece));
            line += lines.lines().count();
            text += &lines;
        }
        ProbeSource { text, types: TypeTable::default(), defined, starts }
    }

    pub fn piece_at(&self, line: usize) -> Option<&Piece> {
        let after = self.starts.partition_point(|&(start, _)| start <= line);
        self.starts.get(after.checked_sub(1)?)?.1.as_ref()
    }
}
