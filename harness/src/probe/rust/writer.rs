//! The functions of every probe in Rust: those of case files, and those of users' bindings.
//!
//! Generated types are `Copy` and are assigned, since generic helpers such as `ptr::read` are slow to compile.
//! A user's types need not be, so they are moved with the [`RustWriter::helpers`]. That text compiles in every
//! edition.

use std::ops::Range;

use crate::probe::protocol::{BUFFER, Bitfield, Bodies, Syntax};
use crate::probe::{
    CONSUME, Function, LAYOUTS, Namespace, PEER, Place, callee_name, caller_name, import_name,
};

/// Writes the import, the callee and the caller of one function. Rust cannot define a variadic callee.
pub struct RustWriter<'a> {
    pub namespace: Namespace,
    /// What the three names end in.
    pub number: usize,
    pub function: &'a Function,
    /// Such as `extern "C"`.
    pub abi: &'a str,
    /// The type of each parameter. For the result it is that of the pointer, if there is a [`Function::buffer`].
    pub ty: &'a dyn Fn(&Place) -> String,
}

impl RustWriter<'_> {
    pub const C_ABI: &'static str = r#"extern "C""#;

    pub(super) fn import_consume() -> String {
        let (module, consume) = CONSUME;
        format!(
            "#[link(wasm_import_module = \"{module}\")]\n\
             unsafe extern \"C\" {{ pub fn {consume}(to: usize, from: *mut u8, bytes: usize); }}\n"
        )
    }

    /// The items that probes among a user's declarations expect in `crate::wasm_abi`.
    pub fn helpers() -> String {
        Self::import_consume()
            + "extern crate core;
pub use self::core::mem::{align_of, forget, offset_of, size_of};
pub unsafe fn load<T>(from: usize) -> T { (from as *const T).read() }
pub unsafe fn store<T>(to: usize, value: T) { (to as *mut T).write(value) }
pub unsafe fn copy(from: usize, to: usize, bytes: usize) { (to as *mut u8).copy_from(from as *const u8, bytes) }
"
    }

    /// Defines [`LAYOUTS`].
    pub fn layouts(namespace: Namespace, ty: &str, value: &str) -> String {
        let name = namespace.identifier(LAYOUTS).to_uppercase();
        format!("#[unsafe(export_name = \"{LAYOUTS}\")] static {name}: {ty} = {value};\n")
    }

    /// The probe of a bitfield, through the paths of two methods. Without a setter, the caller writes the bits
    /// where C has them.
    pub fn bitfield(
        number: usize,
        [value, record]: [&Place; 2],
        bits: &Range<u64>,
        getter: &str,
        setter: Option<String>,
    ) -> String {
        let field = Bitfield { value, record, bits, byte: |address| format!("*({address} as *mut u8)") };
        let set = match setter {
            Some(setter) => vec![format!("{setter}(load({}));", value.sent)],
            None => field.overwrite(|offset| {
                let shift = if 8 * offset < bits.start { "<<" } else { ">>" };
                format!("(load::<u64>({}) {shift} {}) as u8", value.sent, bits.start.abs_diff(8 * offset))
            }),
        };
        let (function, ty) = (&Function::EMPTY, &|place: &Place| format!("[u8; {}]", place.layout.size));
        let writer = RustWriter { namespace: Namespace::User, number, function, abi: Self::C_ABI, ty };
        writer.functions(&field.bodies(&writer, number, set, &format!("{getter}() as i64")))
    }

    pub fn write(&self) -> String {
        self.functions(&Bodies::of_call(self, self.namespace, self.number, self.function))
    }

    fn functions(&self, bodies: &Bodies) -> String {
        let RustWriter { namespace, number, function, abi, ty } = *self;
        let returns = function.returned().map(|place| format!(" -> {}", ty(place))).unwrap_or_default();
        let signature = |is_definition: bool| {
            let param = |position, place: &Place| {
                let binding = if is_definition && place.tests_copy { "mut " } else { "" };
                format!("{binding}{}: {}", namespace.param(position), ty(place))
            };
            let buffer = |place: &Place| format!("{}: {}", namespace.identifier(BUFFER), ty(place));
            format!("({}){returns}", function.parameter_list(param, buffer))
        };
        let helpers = match namespace {
            Namespace::Generated => "",
            Namespace::User => "    use crate::wasm_abi::{consume, copy, forget, load, size_of, store};\n",
        };
        let export = |name: String, abi: &str, signature: &str, body: String| {
            let head = format!("unsafe {abi} fn {}{signature}", namespace.identifier(&name));
            format!("#[unsafe(export_name = \"{name}\")] {head} {{\n{helpers}{body}}}\n")
        };

        let import = import_name(number);
        let declaration =
            format!("#[link_name = \"{import}\"] fn {}{};", namespace.identifier(&import), signature(false));
        let mut text = format!("#[link(wasm_import_module = \"{PEER}\")] unsafe {abi} {{ {declaration} }}\n");
        if function.fixed.is_none() {
            text += &export(callee_name(number), abi, &signature(true), bodies.callee());
        }
        text + &export(caller_name(number), Self::C_ABI, "()", bodies.caller())
    }
}

impl Syntax for RustWriter<'_> {
    fn sent(&self, place: &Place) -> String {
        match self.namespace {
            Namespace::Generated => format!("*({} as *mut {})", place.sent, (self.ty)(place)),
            Namespace::User => format!("load::<{}>({})", (self.ty)(place), place.sent),
        }
    }

    fn local(&self, place: &Place, variable: &str) -> String {
        format!("let {variable} = {};", self.sent(place))
    }

    fn copy_of(&self, _: &Place, variable: &str) -> String {
        match self.namespace {
            Namespace::Generated => variable.to_owned(),
            Namespace::User => format!("load(&raw const {variable} as usize)"),
        }
    }

    fn store(&self, place: &Place, address: u64, variable: &str) -> String {
        match self.namespace {
            Namespace::Generated => format!("*({address} as *mut {}) = {variable};", (self.ty)(place)),
            Namespace::User => format!("store({address}, {variable});"),
        }
    }

    fn consume(&self, place: &Place, variable: &str) -> String {
        let size = format!("size_of::<{}>()", (self.ty)(place));
        let call = format!("{}({}, &raw mut {variable} as _, {size});", CONSUME.1, place.seen());
        match self.namespace {
            Namespace::Generated => call,
            // A destructor must not see the overwritten value.
            Namespace::User => format!("{call} forget({variable});"),
        }
    }

    fn opaque_pointer(&self, variable: &str, import: &str) -> String {
        let params = self.function.parameter_list(|_, _| "_".to_owned(), |_| "_".to_owned());
        format!(
            "let {variable}: unsafe {} fn({params}) -> _ = {import}; \
             let {variable} = (&raw const {variable}).read_volatile();",
            self.abi
        )
    }

    /// A user's pointer may be a reference or a wrapper, and its target may be opaque.
    fn buffer(&self, place: &Place) -> String {
        let (seen, out) = (place.seen(), self.namespace.identifier(BUFFER));
        match self.namespace {
            Namespace::Generated => format!("{seen} as _"),
            Namespace::User => format!("{{ let {out}: usize = {seen}; {} }}", self.copy_of(place, &out)),
        }
    }

    fn fill(&self, place: &Place, pointer: &str) -> String {
        let (sent, size) = (place.sent, place.layout.size);
        match self.namespace {
            Namespace::Generated => format!("*{pointer} = *({sent} as {});", (self.ty)(place)),
            Namespace::User => format!("copy({sent}, {}, {size});", self.copy_of(place, pointer)),
        }
    }
}
