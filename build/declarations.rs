//! Shaders declare their inputs and outputs one to a line, such as `READS(VisibilityTexel, visibility);`.
//! Each declaration becomes numbered GLSL, and a typed field of the shader's Rust structure.
//!
//! | Declaration | Gives the shader | Rust field |
//! |---|---|---|
//! | `READS(T, name)` | a texel view, which a software device reads several times faster | `BufferHandle<T>` |
//! | `WRITES(T, name[, Word])` | a storage buffer of `T`, or of `Word` | `BufferHandle<T>` |
//! | `STORES(T, name)` | a texel view to write | `BufferHandle<T>` |
//! | `UNIFORM(T, name[, [N]])` | a uniform, or an array of them | `BufferHandle<T>` |
//! | `READS_IMAGE(name)`, `WRITES_IMAGE(name)` | pixels, and their `name_rect` | `ImageHandle` |
//! | `READS_LIST(T, name)`, `APPENDS(T, name)` | a list, for `graph/lists.glsl` | `List<T>` |
//! | `READS_COUNT(name)`, `COUNTS(name)` | a list's length alone | `Counter` |
//! | `READS_BANKS(name)`, `STORES_BANKS(name)` | a heap's banks, and `name_count` | `BanksHandle` |
//! | `IMAGE_TABLE(name)` | the scene's sampled images | `ImageTableHandle` |
//! | `PUSH(T, name[, [N]])` | a push constant, of 128 bytes in all | `T` |
//! | `OPTION(name)`, `CONSTANT(name)` | a specialisation constant | `bool`, `u32` |
//! | `SWITCH(NAME)` | a macro for `#if`; both cases are compiled | `bool` |
//!
//! In a file with the line `GLOBAL;`, the fields belong to `Globals`, which the graph supplies.

use crate::layout::Type;

pub struct Declaration {
    pub field: String,
    pub rust_type: String,
    pub parts: Vec<Part>,
}

/// One thing that the host hands to a pipeline.
pub struct Part {
    pub kind: Kind,
    /// `@` stands for its number among the parts of its kind.
    pub glsl: String,
    /// A call of the graph's `Binder`, in which `$` stands for the field.
    pub bind: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Binding,
    ImageTable,
    Constant,
    Switch,
    /// With its alignment in words.
    Push(usize),
}

impl Declaration {
    /// `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        let (keyword, arguments) = line.strip_suffix(");")?.split_once('(')?;
        let (item, name, extra) = match Vec::from_iter(arguments.split(", "))[..] {
            [name] => ("uint", name, None),
            [item, name] => (item, name, None),
            [item, name, extra] => (item, name, Some(extra)),
            _ => return None,
        };
        let part = |kind, glsl: String, bind: &str| Part { kind, glsl, bind: bind.to_owned() };
        let binding = |glsl: String, bind: &str| {
            part(Kind::Binding, format!("layout(binding = @{glsl};"), bind)
        };
        let push = |item: &str, name: String, value: &str| {
            assert!(!item.ends_with('3'), "{name}: three words would need padding, so push four");
            part(
                Kind::Push(Type::named(item).alignment()),
                format!("{item} {name};"),
                &format!("push({value})"),
            )
        };
        let constant = |glsl: String, value: &str| {
            part(
                Kind::Constant,
                format!("layout(constant_id = @) const {glsl};"),
                &format!("constant({value})"),
            )
        };

        let (word, length) = (extra.unwrap_or(item), extra.unwrap_or_default());
        let (view, stored) =
            (") uniform usamplerBuffer", ", rgba32ui) writeonly uniform uimageBuffer");
        let reads = |buffer| binding(format!("{view} {name}"), &format!("reads({buffer})"));
        let writes = |buffer| {
            binding(
                format!(", std430) buffer {name}_block {{ {word} {name}[]; }}"),
                &format!("writes({buffer})"),
            )
        };
        let rect = || push("ivec4", format!("{name}_rect"), "$.ltrb()");
        let banks = |kind, bind| {
            vec![
                binding(format!("{kind} {name}[BOUND_BANKS]"), bind),
                constant(format!("uint {name}_count = 1"), "$.count"),
            ]
        };
        let counter = |field: &str, is_written: bool| {
            let (storage, method) =
                if is_written { ("buffer", "counts") } else { ("uniform", "reads_count") };
            let header =
                format!(", std430) {storage} {name}_header_block {{ ListHeader {name}_header; }}");
            let number =
                |which| push("uint", format!("{name}_{which}"), &format!("{field}.{which}"));
            let parts = [binding(header, &format!("{method}({field})")), number("capacity")];
            parts.into_iter().chain(is_written.then(|| number("row_shift")))
        };

        let item_type = Type::named(item).rust();
        let (buffer, list) = (format!("BufferHandle<{item_type}>"), format!("List<{item_type}>"));
        let (rust_type, parts): (&str, Vec<_>) = match keyword {
            "READS" => (&buffer, vec![reads("$")]),
            "WRITES" => (&buffer, vec![writes("$")]),
            "STORES" => (&buffer, vec![binding(format!("{stored} {name}"), "stores($)")]),
            "UNIFORM" => {
                let glsl = format!(", std430) uniform {name}_block {{ {item} {name}{length}; }}");
                (&buffer, vec![binding(glsl, "uniform($)")])
            }
            "READS_IMAGE" => ("ImageHandle", vec![reads("$.pixels"), rect()]),
            "WRITES_IMAGE" => ("ImageHandle", vec![writes("$.pixels"), rect()]),
            "READS_LIST" => {
                (&list, counter("$.counter", false).chain([reads("$.items")]).collect())
            }
            "APPENDS" => (&list, counter("$.counter", true).chain([writes("$.items")]).collect()),
            "READS_COUNT" => ("Counter", counter("$", false).collect()),
            "COUNTS" => ("Counter", counter("$", true).collect()),
            "READS_BANKS" => ("BanksHandle", banks(view, "reads_banks($)")),
            "STORES_BANKS" => ("BanksHandle", banks(stored, "stores_banks($)")),
            "IMAGE_TABLE" => {
                let glsl = format!("layout(set = 1, binding = 0) uniform sampler2D {name}[];");
                ("ImageTableHandle", vec![part(Kind::ImageTable, glsl, "image_table($)")])
            }
            "PUSH" => (
                &extra
                    .map_or(item_type.clone(), |length| format!("[{item_type}; {}", &length[1..])),
                vec![push(item, format!("{name}{length}"), "$")],
            ),
            "OPTION" => ("bool", vec![constant(format!("bool {name} = false"), "$")]),
            "CONSTANT" => ("u32", vec![constant(format!("uint {name} = 0"), "$")]),
            "SWITCH" => ("bool", vec![part(Kind::Switch, name.to_owned(), "switch($)")]),
            _ => return None,
        };
        Some(Self { field: name.to_lowercase(), rust_type: rust_type.to_owned(), parts })
    }
}
