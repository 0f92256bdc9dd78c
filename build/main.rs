//! Compiles the shaders to SPIR-V, and writes the Rust that binds them and shares their structures.

mod declarations;
mod interface;
mod layout;
mod source;

use std::{env, fmt::Write, fs, path::PathBuf};

use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};

use self::source::{Files, Program};

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    // The `hot-reload` feature runs this program again with another `OUT_DIR`, and names the files
    // that have changed.
    let changed: Vec<String> = env::args().skip(1).collect();
    println!("cargo::rustc-env=SHADER_COMPILER={}", env::current_exe().unwrap().display());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let mut files = Files::new();
    source::read_folder("", &mut files);
    let layouts = files.iter().filter(|(path, _)| path.ends_with("/layout.glsl"));
    let layouts = layout::translate(&String::from_iter(layouts.map(|(_, file)| &*file.text)));
    let stages_of = |path: &String| match path.rsplit_once('.')? {
        (_, "comp") => Some(vec![path.clone()]),
        (name, "vert") => Some(vec![path.clone(), format!("{name}.frag")]),
        _ => None,
    };
    let stages = Vec::from_iter(files.keys().filter_map(stages_of));
    let programs =
        stages.iter().map(|paths| Program::new(&files, paths.iter().map(|it| &**it).collect()));
    let programs = Vec::from_iter(programs);
    fs::write(out.join("layout.rs"), &layouts.rust).unwrap();
    fs::write(out.join("shaders.rs"), interface::write(&files, &programs)).unwrap();

    let mut table = String::new();
    let is_wanted = |it: &&Program| {
        changed.is_empty() || changed.iter().any(|path| it.paths.contains(&&**path))
    };
    for program in programs.iter().filter(is_wanted) {
        write!(table, "Program {{ name: {:?}, variants: &[", program.name()).unwrap();
        for variant in 0..program.variant_count() {
            table += "&[";
            for (index, stage) in program.stages.iter().enumerate() {
                let path = out.join(format!("{}.{variant}.{index}.spv", program.name()));
                fs::write(&path, compile(stage, program.source(stage, variant, &layouts))).unwrap();
                write!(table, "include_bytes!({path:?}), ").unwrap();
            }
            table += "], ";
        }
        table += "] },\n";
    }
    fs::write(out.join("programs.rs"), format!("&[{table}]")).unwrap();
}

fn compile(path: &str, source: String) -> Vec<u8> {
    let stage = match &path[path.len() - 4..] {
        "vert" => ShaderStage::Vertex,
        "frag" => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    };
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let (source, options) =
        (ShaderSource::from(source), CompilerOptions { target, ..Default::default() });
    let words = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None)
        .and_then(|input| Compiler::acquire().unwrap().create_shader(input)?.compile())
        .unwrap_or_else(|error| panic!("shaders/{path}: {error}"));
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
