//! Compiles the shaders to SPIR-V, and turns the layout that they share with Rust into Rust.

mod layout;

use std::{
    collections::{BTreeSet, HashSet},
    env,
    fmt::Write,
    fs,
    path::Path,
};

use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
    include::{IncludeHandler, IncludeResult, IncludeType},
};

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let out = Path::new(&out);
    let layouts =
        file_names("shaders/shared").into_iter().filter(|name| name.ends_with("layout.glsl"));
    let layouts: String = layouts.map(|name| read(&format!("shaders/shared/{name}"))).collect();
    let shared = layout::translate(&layouts);
    fs::write(out.join("layout.rs"), &shared.rust).unwrap();

    let mut table = String::from("&[\n");
    for name in file_names("shaders") {
        let stage = match name.rsplit_once('.') {
            Some((_, "comp")) => ShaderStage::Compute,
            Some((_, "vert")) => ShaderStage::Vertex,
            Some((_, "frag")) => ShaderStage::Fragment,
            _ => continue,
        };
        // Most shaders come out the same in every variant, and are embedded once.
        let variants = [0, 1, 2, 3].map(|variant| compile(&name, stage, variant, &shared));
        write!(table, "({name:?}, [").unwrap();
        for words in &variants {
            let first = variants.iter().position(|other| other == words).unwrap();
            let path = out.join(format!("{name}.{first}.spv"));
            fs::write(&path, words.iter().flat_map(|w| w.to_le_bytes()).collect::<Vec<_>>())
                .unwrap();
            write!(table, "include_bytes!({path:?}), ").unwrap();
        }
        table.push_str("]),\n");
    }
    fs::write(out.join("shaders.rs"), table + "]").unwrap();
}

/// A variant's bit 0 allows 64-bit atomics, and its bit 1 descriptor indexing.
fn compile(name: &str, stage: ShaderStage, variant: u32, shared: &layout::Translation) -> Vec<u32> {
    let source = ShaderSource::from(format!(
        "#version 460\n\
         #extension GL_GOOGLE_include_directive : require\n\
         #define WIDE_ATOMICS {}\n\
         #define DESCRIPTOR_INDEXING {}\n\
         #include \"common.glsl\"\n\
         #line 1\n{}",
        variant & 1,
        variant >> 1,
        read(&format!("shaders/{name}")),
    ));
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..Default::default() };
    let mut includes = Includes { shared, seen: HashSet::new() };
    let no_defines = None::<&[(&str, Option<&str>)]>;
    ShaderInput::new(&source, stage, &options, no_defines, Some(&mut includes))
        .and_then(|input| Compiler::acquire().unwrap().create_shader(input)?.compile())
        .unwrap_or_else(|error| panic!("shaders/{name}: {error}"))
}

/// Serves each shared file once, so that none needs an include guard.
struct Includes<'a> {
    shared: &'a layout::Translation,
    seen: HashSet<String>,
}

impl IncludeHandler for Includes<'_> {
    fn include(&mut self, _: IncludeType, path: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let name = path.trim_start_matches("shared/").to_owned();
        let data = match name.as_str() {
            _ if !self.seen.insert(name.clone()) => "\n".to_owned(),
            "layouts.glsl" => self.shared.declarations.clone(),
            "loaders.glsl" => self.shared.loaders.clone(),
            _ => read(&format!("shaders/shared/{name}")),
        };
        Some(IncludeResult { name, data })
    }
}

fn file_names(folder: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}
