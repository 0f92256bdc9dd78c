//! Translates the `layout.glsl` files, which hold one constant, type or field on each line.

use std::fmt::Write;

#[derive(Default)]
pub struct Translation {
    pub rust: String,
    /// The GLSL as it was written, with a `decode_S(texels)` for each structure `S`.
    pub glsl: String,
    /// A `load_S(address)` for each, which reads one from the heap.
    pub loaders: String,
}

pub enum Type<'a> {
    /// A scalar's name in Rust, and how many there are.
    Scalars(&'static str, usize),
    FromLayout(&'a str),
}

impl<'a> Type<'a> {
    pub fn named(name: &'a str) -> Self {
        let count = if name == "mat4" {
            16
        } else {
            name.chars().last().and_then(|it| it.to_digit(10)).unwrap_or(1)
        };
        match name.chars().next() {
            Some('u') => Self::Scalars("u32", count as usize),
            Some('i') => Self::Scalars("i32", count as usize),
            Some('f' | 'v' | 'm') => Self::Scalars("f32", count as usize),
            _ => Self::FromLayout(name),
        }
    }

    pub fn rust(&self) -> String {
        match self {
            Self::Scalars(scalar, 1) => (*scalar).to_owned(),
            Self::Scalars(scalar, count) => format!("[{scalar}; {count}]"),
            Self::FromLayout(name) => format!("layout::{name}"),
        }
    }

    /// In words.
    pub fn alignment(&self) -> usize {
        self.scalars().1.next_power_of_two().min(4)
    }

    fn scalars(&self) -> (&'static str, usize) {
        let &Self::Scalars(scalar, count) = self else { panic!("structures cannot nest") };
        (scalar, count)
    }
}

struct Field<'a> {
    glsl_type: &'a str,
    name: &'a str,
    array_length: Option<usize>,
}

impl Field<'_> {
    fn rust_type(&self) -> String {
        let element = Type::named(self.glsl_type).rust();
        self.array_length.map_or(element.clone(), |length| format!("[{element}; {length}]"))
    }

    /// An expression for this field, starting `word` words into an array `t` of texels.
    fn decoder(&self, word: usize) -> String {
        let (scalar, count) = Type::named(self.glsl_type).scalars();
        let convert = if scalar == "f32" { "uintBitsToFloat" } else { "" };
        let element = |index: usize| {
            let words = word + index * count..word + (index + 1) * count;
            let parts: Vec<_> =
                words.map(|w| format!("{convert}(t[{}][{}])", w / 4, w % 4)).collect();
            format!("{}({})", self.glsl_type, parts.join(", "))
        };
        self.array_length.map_or_else(
            || element(0),
            |length| {
                let elements: Vec<_> = (0..length).map(element).collect();
                format!("{}[]({})", self.glsl_type, elements.join(", "))
            },
        )
    }
}

const DERIVES: &str =
    "#[repr(C)]\n#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]";

pub fn translate(source: &str) -> Translation {
    let mut out = Translation { glsl: source.to_owned(), ..Default::default() };
    let mut lines =
        source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    while let Some(line) = lines.next() {
        if let Some(constant) = line.strip_prefix("const uint ") {
            writeln!(out.rust, "pub const {}", constant.replacen(" =", ": u32 =", 1)).unwrap();
        } else if let Some((name, words)) =
            line.strip_prefix("#define ").and_then(|it| it.split_once(' '))
        {
            writeln!(out.rust, "{DERIVES}\npub struct {name}({});", Type::named(words).rust())
                .unwrap();
        } else {
            let name = line.strip_prefix("struct ").and_then(|rest| rest.strip_suffix(" {"));
            let fields: Vec<_> = lines.by_ref().take_while(|&l| l != "};").map(field).collect();
            structure(&mut out, name.unwrap_or_else(|| panic!("cannot read `{line}`")), &fields);
        }
    }
    out
}

fn field(line: &str) -> Field<'_> {
    let mut parts = line.split([' ', '[', ']', ';']).filter(|part| !part.is_empty());
    let (glsl_type, name) = (parts.next().unwrap(), parts.next().unwrap());
    Field { glsl_type, name, array_length: parts.next().map(|length| length.parse().unwrap()) }
}

fn structure(out: &mut Translation, name: &str, fields: &[Field]) {
    let (mut members, mut decoders, mut words) = (String::new(), Vec::new(), 0);
    for field in fields {
        let element = Type::named(field.glsl_type);
        // Rust would not pad where GLSL does.
        assert!(words % element.alignment() == 0, "{name}.{} is misaligned", field.name);
        writeln!(members, "    pub {}: {},", field.name, field.rust_type()).unwrap();
        decoders.push(field.decoder(words));
        words += element.scalars().1 * field.array_length.unwrap_or(1);
    }
    assert!(words % 4 == 0, "{name} does not fill its last texel");
    let (texels, decoders) = (words / 4, decoders.join(", "));
    let fetches: Vec<_> = (0..texels).map(|i| format!("heap_texel(at + {i})")).collect();
    writeln!(out.rust, "{DERIVES}\npub struct {name} {{\n{members}}}").unwrap();
    writeln!(out.glsl, "const uint {name}_TEXELS = {texels};").unwrap();
    writeln!(out.glsl, "{name} decode_{name}(uvec4 t[{texels}]) {{ return {name}({decoders}); }}")
        .unwrap();
    let fetches = fetches.join(", ");
    writeln!(
        out.loaders,
        "{name} load_{name}(uint at) {{ return decode_{name}(uvec4[]({fetches})); }}"
    )
    .unwrap();
}
