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

/// Macros for shared files to test, one for each bit of a variant. The first two need device
/// features. The others leave out code that a driver would spend most of its time inlining.
const SWITCHES: [&str; 4] = ["WIDE_ATOMICS", "DESCRIPTOR_INDEXING", "SEVERAL_PAGES", "TEXTURED"];

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    // The `hot-reload` feature runs this program again, with another `OUT_DIR`, and may name the
    // only shaders to compile.
    let only: Vec<String> = env::args().skip(1).collect();
    println!("cargo::rustc-env=SHADER_COMPILER={}", env::current_exe().unwrap().display());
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
            _ if !only.is_empty() && !only.contains(&name) => continue,
            Some((_, "comp")) => ShaderStage::Compute,
            Some((_, "vert")) => ShaderStage::Vertex,
            Some((_, "frag")) => ShaderStage::Fragment,
            _ => continue,
        };
        // Only the switches that a shader mentions give it variants.
        let (first, switches) = compile(&name, stage, 0, &shared);
        write!(table, "({name:?}, [").unwrap();
        for variant in 0..1 << SWITCHES.len() {
            let path = out.join(format!("{name}.{}.spv", variant & switches));
            if variant & switches == variant {
                let words =
                    if variant == 0 { &first } else { &compile(&name, stage, variant, &shared).0 };
                let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                fs::write(&path, bytes).unwrap();
            } else {
                // Not embedded, but hot reload looks for every variant under its own number.
                fs::copy(&path, out.join(format!("{name}.{variant}.spv"))).unwrap();
            }
            write!(table, "include_bytes!({path:?}), ").unwrap();
        }
        table.push_str("]),\n");
    }
    fs::write(out.join("shaders.rs"), table + "]").unwrap();
}

/// Returns the SPIR-V, and the bits of the switches that its source tests.
fn compile(
    name: &str,
    stage: ShaderStage,
    variant: usize,
    shared: &layout::Translation,
) -> (Vec<u32>, usize) {
    let define = |(bit, switch)| format!("#define {switch} {}\n", variant >> bit & 1);
    let source = ShaderSource::from(format!(
        "#version 460\n\
         #extension GL_GOOGLE_include_directive : require\n\
         {}#include \"common.glsl\"\n\
         #line 1\n{}",
        SWITCHES.iter().enumerate().map(define).collect::<String>(),
        read(&format!("shaders/{name}")),
    ));
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..Default::default() };
    let mut includes = Includes { shared, seen: HashSet::new(), switches: 0 };
    let no_defines = None::<&[(&str, Option<&str>)]>;
    let words = ShaderInput::new(&source, stage, &options, no_defines, Some(&mut includes))
        .and_then(|input| Compiler::acquire().unwrap().create_shader(input)?.compile())
        .unwrap_or_else(|error| panic!("shaders/{name}: {error}"));
    (words, includes.switches)
}

/// Serves each shared file once, so that none needs an include guard.
struct Includes<'a> {
    shared: &'a layout::Translation,
    seen: HashSet<String>,
    switches: usize,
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
        // The common file only enables the extensions that others need.
        for (bit, switch) in SWITCHES.iter().enumerate().filter(|_| name != "common.glsl") {
            self.switches |= usize::from(data.contains(switch)) << bit;
        }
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
