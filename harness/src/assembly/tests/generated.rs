//! Random C# structs, each of which may hold earlier ones.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const PRELUDE: &str = "using System; using System.Numerics; using System.Runtime.CompilerServices;
using System.Runtime.InteropServices; using System.Runtime.Intrinsics;
enum Small : byte {} enum Large : long {}
struct Pair<A, B> { A a; B b; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed<T> { byte a; T b; }
namespace Generated {
";
const NUMBERS: [&str; 10] =
    ["byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];
const OTHERS: [&str; 20] = [
    "bool",
    "bool",
    "char",
    "char",
    "nint",
    "Small",
    "Large",
    "Guid",
    "Half",
    "decimal",
    "DateTime",
    "CLong",
    "Int128",
    "Vector2",
    "Vector3",
    "Vector4",
    "Vector64<int>",
    "Vector128<int>",
    "Vector256<int>",
    "int?",
];
/// Deeper structs grow too large.
const MAX_DEPTH: usize = 3;

struct Generator {
    random: ChaCha8Rng,
    /// What each struct so far holds.
    structs: Vec<Contents>,
}

#[derive(Clone, Copy, Default)]
struct Contents {
    depth: usize,
    has_reference: bool,
}

pub fn source(seed: u64, count: usize) -> String {
    let mut generator = Generator { random: ChaCha8Rng::seed_from_u64(seed), structs: Vec::new() };
    format!("{PRELUDE}{}}}\n", String::from_iter((0..count).map(|_| generator.structure())))
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// On one line.
    fn structure(&mut self) -> String {
        let kind = self.pick(&[
            "Sequential",
            "Sequential",
            "Sequential",
            "Sequential",
            "Explicit",
            "Explicit",
            "Auto",
        ]);
        let is_inline_array = kind != "Explicit" && self.below(5) == 0;
        let mut attributes = format!("StructLayout(LayoutKind.{kind}");
        if self.below(3) == 0 {
            attributes += &format!(", Pack = {}", 1 << self.below(6));
        }
        if !is_inline_array && self.below(5) == 0 {
            attributes += &format!(", Size = {}", 1 + self.below(48));
        }
        attributes += self.pick(&[")", ")", ", CharSet = CharSet.Unicode)"]);
        if is_inline_array {
            // CoreCLR may fail to load a struct that holds an automatic array of three.
            let lengths: &[usize] = if kind == "Auto" { &[1, 2, 4] } else { &[1, 2, 3, 4] };
            attributes += &format!(", InlineArray({})", self.pick(lengths));
        }
        let (mut contents, mut body) = (Contents::default(), String::new());
        for n in 0..if is_inline_array { 1 } else { self.below(6) } {
            if kind == "Explicit" {
                body += &format!("[FieldOffset({})] ", self.below(6) * self.pick(&[1, 4, 8]));
            }
            // A reference may not overlap another field.
            body += &match self.below(16) {
                0 if !is_inline_array => {
                    format!("public fixed {} f{n}[{}]; ", self.pick(&NUMBERS), 1 + self.below(4))
                }
                1 => format!("[MarshalAs(UnmanagedType.U1)] public bool f{n}; "),
                2 => format!("public void* f{n}; "),
                3 if kind != "Explicit" => format!("{} f{n}; ", self.reference(&mut contents)),
                _ => format!("public {} f{n}; ", self.ty(&mut contents, kind != "Explicit")),
            };
        }
        self.structs.push(contents);
        format!("[{attributes}] unsafe struct S{} {{ {body}}}\n", self.structs.len() - 1)
    }

    fn reference(&mut self, contents: &mut Contents) -> String {
        contents.has_reference = true;
        let len = 1 + self.below(5);
        match self.below(4) {
            0 => "public string".to_owned(),
            1 => "public Action".to_owned(),
            2 => format!("[MarshalAs(UnmanagedType.ByValTStr, SizeConst = {len})] public string"),
            _ => {
                let element = self.pick(&["byte", "short", "long", "double", "bool", "char", "Guid"]);
                format!("[MarshalAs(UnmanagedType.ByValArray, SizeConst = {len})] public {element}[]")
            }
        }
    }

    fn ty(&mut self, contents: &mut Contents, may_refer: bool) -> String {
        let earlier = self.below(self.structs.len() + 1);
        let inner = self.structs.get(earlier).copied();
        let inner = inner.filter(|it| it.depth < MAX_DEPTH && (may_refer || !it.has_reference));
        match (self.below(20), inner) {
            (0..5, Some(inner)) => {
                contents.depth = contents.depth.max(inner.depth + 1);
                contents.has_reference |= inner.has_reference;
                format!("S{earlier}")
            }
            (5, _) => {
                let [first, second] = [(); 2].map(|()| self.ty(contents, may_refer));
                match self.below(3) {
                    0 => format!("Pair<{first}, {second}>"),
                    1 => format!("Packed<{first}>"),
                    _ => format!("({first}, {second})"),
                }
            }
            (6..11, _) => self.pick(&OTHERS).to_owned(),
            _ => self.pick(&NUMBERS).to_owned(),
        }
    }
}
