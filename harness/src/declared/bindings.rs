//! Rust declarations of C functions, from bindgen or from the user, made fit to have probes appended.
//!
//! The text stays the crate's root and every line keeps its number. After each `extern` block come
//! aliases for the types in it, so that rustc resolves them where they were written.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::DeclaredError;
use super::unit::Unit;
use crate::casefile::CaseError;
use crate::model::{Origin, Source};
use crate::toolchain;

/// Under this `cfg`, a variable of this name and a number has the types of each function.
pub const SURVEY: &str = "wasm_abi_survey_";

/// Stands in for the `libc` crate, whose integers are those of wasi-libc. A glob gives way to any other `libc`.
const USE_LIBC: &str = " use crate::wasm_abi_crates::*; ";
const EPILOGUE: &str = "
extern crate std as wasm_abi_std;
mod wasm_abi_crates { pub mod libc {
    pub use ::core::ffi::{c_char, c_double, c_float, c_int, c_long, c_longlong, c_schar, c_short};
    pub use ::core::ffi::{c_uchar, c_uint, c_ulong, c_ulonglong, c_ushort, c_void};
    pub use ::core::primitive::{i8 as int8_t, i16 as int16_t, i32 as int32_t, i64 as int64_t};
    pub use ::core::primitive::{u8 as uint8_t, u16 as uint16_t, u32 as uint32_t, u64 as uint64_t};
    pub use ::core::primitive::{isize as ssize_t, isize as intptr_t, isize as ptrdiff_t};
    pub use ::core::primitive::{usize as size_t, usize as uintptr_t, i64 as intmax_t, u64 as uintmax_t};
    pub use ::core::primitive::{i32 as wchar_t, i32 as pid_t, u32 as mode_t, i64 as off_t, i64 as time_t};
    pub enum FILE {}
} }
";

pub struct Bindings {
    /// The user's path, or `None` for bindgen's output.
    pub file: Option<String>,
    pub text: String,
    pub functions: Vec<RustFunction>,
    /// The lines of each item at the top level, in order.
    pub items: Vec<RangeInclusive<usize>>,
    /// The name of a type and of a method of it.
    pub methods: HashSet<(String, String)>,
}

pub struct RustFunction {
    pub name: String,
    /// Its `link_name`, or else its name.
    pub symbol: String,
    pub line: usize,
    /// Such as `extern "C"`.
    pub abi: String,
    /// The paths of the aliases.
    pub params: Vec<String>,
    pub result: Option<String>,
    pub is_variadic: bool,
}

#[derive(Default)]
struct Reader {
    module: Vec<String>,
    functions: Vec<RustFunction>,
    methods: HashSet<(String, String)>,
    edits: Vec<(Range<usize>, String)>,
}

impl Bindings {
    pub fn read(path: &Path) -> Result<Bindings, CaseError> {
        let source = Source::load(path)?;
        Ok(Bindings { file: Some(source.name.clone()), ..Bindings::parse(&source)? })
    }

    /// bindgen's defaults, but for the layout assertions: one that failed would stop every function.
    pub fn generate(header: &Path, unit: &Unit) -> Result<Bindings, DeclaredError> {
        toolchain::libclang()?;
        let flags = unit.toolchain.command().arguments().iter().filter(|flag| Unit::is_language_flag(flag));
        let generate = || {
            let builder = bindgen::builder()
                .header_contents("preprocessed.h", &unit.text)
                .detect_include_paths(false)
                // For wasm the default is hidden, and bindgen drops hidden functions.
                .clang_args(["--target=wasm32-wasip1", "-msimd128", "-w", "-fvisibility=default"])
                .clang_args(flags)
                .with_codegen_config(bindgen::CodegenConfig::FUNCTIONS | bindgen::CodegenConfig::TYPES)
                .layout_tests(false)
                .formatter(bindgen::Formatter::Prettyplease);
            builder.generate().map(|bindings| bindings.to_string()).map_err(|error| error.to_string())
        };
        let failed = |message| DeclaredError::Bindgen { path: header.to_owned(), message };
        let text = std::thread::scope(|scope| scope.spawn(generate).join());
        let text =
            text.unwrap_or_else(|_| Err("it panicked, with the message above".to_owned())).map_err(failed)?;
        let source = Source { name: "its output".to_owned(), text, origin: Origin::User };
        Bindings::parse(&Arc::new(source)).map_err(|error| failed(error.to_string()))
    }

    fn parse(source: &Arc<Source>) -> Result<Bindings, CaseError> {
        source.with_syntax(|file| {
            let mut reader = Reader::default();
            reader.visit_file(file);
            let lines = |item: &syn::Item| item.span().start().line..=item.span().end().line;
            Bindings {
                file: None,
                text: format!("{}\n{USE_LIBC}{EPILOGUE}", edited(&source.text, reader.edits)),
                functions: reader.functions,
                items: file.items.iter().map(lines).collect(),
                methods: reader.methods,
            }
        })
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Struct(item) => self.expose(&item.vis, &item.struct_token),
            syn::Item::Union(item) => self.expose(&item.vis, &item.union_token),
            syn::Item::Enum(item) => self.expose(&item.vis, &item.enum_token),
            syn::Item::Mod(item) => self.expose(&item.vis, &item.mod_token),
            syn::Item::Use(item) if matches!(&item.tree, syn::UseTree::Path(path) if path.ident == "libc") => {
                item.leading_colon.iter().for_each(|colons| self.replace(colons, ""));
            }
            syn::Item::ExternCrate(item) if item.ident == "libc" => {
                let name = item.rename.as_ref().map_or(&item.ident, |(_, name)| name);
                return self.replace(item, &format!("use crate::wasm_abi_crates::libc as {name};"));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.module.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.module.pop();
        if let Some((braces, _)) = &item.content {
            self.insert(braces.span.close().byte_range().start, USE_LIBC.to_owned());
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.first().is_some_and(|first| first.ident == "libc") {
            path.leading_colon.iter().for_each(|colons| self.replace(colons, ""));
        }
        visit::visit_path(self, path);
    }

    /// What the file exports would be linked into the probe, with all that it calls.
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let inner = attribute.path().is_ident("unsafe").then(|| attribute.parse_args::<syn::Meta>().ok());
        let inner = inner.flatten();
        let path = inner.as_ref().map_or(attribute.path(), syn::Meta::path);
        if ["no_mangle", "export_name", "panic_handler", "global_allocator", "link"]
            .iter()
            .any(|it| path.is_ident(it))
        {
            self.replace(attribute, "");
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        for member in &item.items {
            if let syn::ImplItem::Fn(method) = member {
                let owner = item.self_ty.to_token_stream().to_string();
                self.methods.insert((owner, method.sig.ident.to_string()));
            }
        }
        visit::visit_item_impl(self, item);
    }

    /// Nothing that is declared in a body can be named from outside it.
    fn visit_block(&mut self, block: &syn::Block) {
        self.module.push(String::new());
        visit::visit_block(self, block);
        self.module.pop();
    }

    fn visit_item_foreign_mod(&mut self, block: &syn::ItemForeignMod) {
        for item in &block.items {
            if let syn::ForeignItem::Fn(function) = item
                && !self.module.contains(&String::new())
            {
                let aliases = self.function(block, function);
                self.insert(block.brace_token.span.close().byte_range().end, aliases);
            }
        }
        visit::visit_item_foreign_mod(self, block);
    }
}

impl Reader {
    /// Records the function, and returns the items that go after its block.
    fn function(&mut self, block: &syn::ItemForeignMod, function: &syn::ForeignItemFn) -> String {
        let (number, signature) = (self.functions.len(), &function.sig);
        let conditions = block.attrs.iter().chain(&function.attrs).filter(|it| it.path().is_ident("cfg"));
        let conditions: String = conditions.map(|it| format!("#[{}]", it.meta.to_token_stream())).collect();
        let lifetimes: Vec<String> =
            signature.generics.lifetimes().map(|it| it.lifetime.ident.to_string()).collect();

        let (mut items, mut pointers) = (String::new(), String::new());
        let mut alias = |suffix: String, ty: &syn::Type| {
            let (name, ty) =
                (format!("wasm_abi_{number}_{suffix}"), detached(ty.to_token_stream(), &lifetimes));
            items += &format!(" {conditions} pub(crate) type {name} = {ty};");
            pointers += &format!("*const {name},");
            ["crate".to_owned()]
                .iter()
                .chain(&self.module)
                .chain([&name])
                .cloned()
                .collect::<Vec<_>>()
                .join("::")
        };
        let types = signature.inputs.iter().filter_map(|param| match param {
            syn::FnArg::Typed(param) => Some(&param.ty),
            syn::FnArg::Receiver(_) => None,
        });
        let params = types.enumerate().map(|(index, ty)| alias(index.to_string(), ty)).collect();
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Never(_)) => {
                Some(alias("result".to_owned(), ty))
            }
            _ => None,
        };

        let name = signature.ident.unraw().to_string();
        self.functions.push(RustFunction {
            symbol: function.attrs.iter().find_map(link_name).unwrap_or_else(|| name.clone()),
            name,
            line: signature.ident.span().start().line,
            abi: block.abi.to_token_stream().to_string(),
            params,
            result,
            is_variadic: signature.variadic.is_some(),
        });
        format!(
            "{items} {conditions} #[cfg({SURVEY})] #[no_mangle] static mut {SURVEY}{number}: *const ({pointers}) = 0 as _;"
        )
    }

    /// A probe may pass a value of a type only if it could name the type.
    fn expose(&mut self, visibility: &syn::Visibility, keyword: &impl Spanned) {
        match visibility {
            syn::Visibility::Public(_) => {}
            syn::Visibility::Restricted(_) => self.replace(visibility, "pub(crate)"),
            _ => self.insert(keyword.span().byte_range().start, "pub(crate) ".to_owned()),
        }
    }

    fn replace(&mut self, old: &impl Spanned, new: &str) {
        self.edits.push((old.span().byte_range(), new.to_owned()));
    }

    fn insert(&mut self, at: usize, new: String) {
        self.edits.push((at..at, new));
    }
}

fn link_name(attribute: &syn::Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok().filter(|pair| pair.path.is_ident("link_name"))?;
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(name), .. }) = &pair.value else { return None };
    // bindgen's mark for "do not mangle".
    Some(name.value().trim_start_matches('\u{1}').to_owned())
}

/// A type that can stand outside its function: elided lifetimes, and the function's own, become `'static`.
/// `::libc` loses its colons, as it does in the rest of the text.
fn detached(ty: TokenStream, lifetimes: &[String]) -> TokenStream {
    let is_mark =
        |token: Option<&TokenTree>, mark| matches!(token, Some(TokenTree::Punct(it)) if it.as_char() == mark);
    let (mut tokens, mut detached_tokens) = (ty.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        let follows_quote = is_mark(detached_tokens.last(), '\'');
        match token {
            TokenTree::Ident(name) if name == "libc" && starts_path(&detached_tokens) => {
                detached_tokens.truncate(detached_tokens.len().saturating_sub(2));
                detached_tokens.push(name.into());
            }
            TokenTree::Group(group) => {
                detached_tokens
                    .push(Group::new(group.delimiter(), detached(group.stream(), lifetimes)).into());
            }
            TokenTree::Ident(name)
                if follows_quote && (name == "_" || lifetimes.iter().any(|it| name == it)) =>
            {
                detached_tokens.extend(quote!(static));
            }
            _ if is_mark(Some(&token), '&') && !is_mark(tokens.peek(), '\'') => {
                detached_tokens.extend(quote!(&'static))
            }
            token => detached_tokens.push(token),
        }
    }
    detached_tokens.into_iter().collect()
}

/// Whether the tokens end in a `::` that follows no module.
fn starts_path(tokens: &[TokenTree]) -> bool {
    let mut last = tokens.iter().rev();
    let colons = last.by_ref().take(2).filter(|token| token.to_string() == ":").count();
    let is_module = |name: &syn::Ident| !["mut", "const", "static"].iter().any(|keyword| name == keyword);
    colons == 2 && !matches!(last.next(), Some(TokenTree::Ident(name)) if is_module(name))
}

/// Keeps the line breaks of whatever it replaces.
fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut edited, mut done) = (String::new(), 0);
    for (range, new) in edits {
        edited += text.get(done..range.start).unwrap_or_default();
        edited += &new;
        edited.extend(text.get(range.clone()).unwrap_or_default().matches('\n'));
        done = range.end;
    }
    edited + text.get(done..).unwrap_or_default()
}
