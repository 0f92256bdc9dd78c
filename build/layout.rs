//! Translates the `*layout.glsl` files, which hold one constant or one field on each line.

use std::fmt::Write;

#[derive(Default)]
pub struct Translation {
    pub rust: String,
    /// The GLSL as it was written.
    pub declarations: String,
    /// GLSL that reads each structure from texels.
    pub loaders: String,
}

struct Field<'a> {
    glsl_type: &'a str,
    name: &'a str,
    array_length: Option<usize>,
}

impl Field<'_> {
    /// The scalar's name in Rust, and how many there are in one element.
    fn scalars(&self) -> (&'static str, usize) {
        let scalar = match self.glsl_type.as_bytes()[0] {
            b'u' => "u32",
            b'i' => "i32",
            _ => "f32",
        };
        match self.glsl_type {
            "mat4" => (scalar, 16),
            name => (scalar, name[name.len() - 1..].parse().unwrap_or(1)),
        }
    }

    fn rust_type(&self) -> String {
        let (scalar, count) = self.scalars();
        let element = if count == 1 { scalar.to_owned() } else { format!("[{scalar}; {count}]") };
        self.array_length.map_or(element.clone(), |length| format!("[{element}; {length}]"))
    }

    /// An expression for this field, starting `word` words into an array `t` of texels.
    fn decoder(&self, word: usize) -> String {
        let (scalar, count) = self.scalars();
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

pub fn translate(source: &str) -> Translation {
    let mut out = Translation { declarations: source.to_owned(), ..Default::default() };
    let mut lines =
        source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    while let Some(line) = lines.next() {
        if let Some(constant) = line.strip_prefix("const uint ") {
            writeln!(out.rust, "pub const {}", constant.replacen(" =", ": u32 =", 1)).unwrap();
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
        let count = field.scalars().1;
        // Rust would not pad where GLSL does.
        assert!(
            words % count.next_power_of_two().min(4) == 0,
            "{name}.{} is misaligned",
            field.name
        );
        writeln!(members, "    pub {}: {},", field.name, field.rust_type()).unwrap();
        decoders.push(field.decoder(words));
        words += count * field.array_length.unwrap_or(1);
    }
    assert!(words % 4 == 0, "{name} does not fill its last texel");
    let (texels, decoders) = (words / 4, decoders.join(", "));
    let fetches: Vec<_> = (0..texels).map(|i| format!("heap_texel(at + {i})")).collect();
    writeln!(
        out.rust,
        "#[repr(C)]\n\
         #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]\n\
         pub struct {name} {{\n{members}}}"
    )
    .unwrap();
    writeln!(
        out.loaders,
        "const uint {name}_TEXELS = {texels};\n\
         {name} decode_{name}(uvec4 t[{texels}]) {{ return {name}({decoders}); }}\n\
         {name} load_{name}(uint at) {{ return decode_{name}(uvec4[]({})); }}",
        fetches.join(", ")
    )
    .unwrap();
}
