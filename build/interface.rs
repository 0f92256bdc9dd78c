//! Writes a Rust structure for each program, with a field for each thing that it declares.
//!
//! What an included file declares is one field, so that passes can hand it on whole. That field is
//! a structure named after the file, unless the file has only one declaration.

use std::fmt::Write;

use crate::source::{File, Files, Program};

pub fn write(files: &Files, programs: &[Program]) -> String {
    let mut out = String::new();
    let includes = files.iter().filter(|(path, _)| path.ends_with(".glsl")).map(|(_, file)| file);
    for file in includes.clone().filter(|file| file.declarations.len() > 1) {
        out += &structure(&type_name(&file.stem), own_fields(file));
    }
    out += &structure("Globals", includes.filter(|file| file.is_global).map(field_for).collect());

    for (index, program) in programs.iter().enumerate() {
        let (name, is_stage) = (type_name(program.name()), |path| program.stages.contains(&path));
        let fields = |&path| match &files[path] {
            file if is_stage(path) => own_fields(file),
            file if file.is_global => String::new(),
            file => field_for(file),
        };
        out += &structure(&name, program.paths.iter().map(fields).collect());
        writeln!(out, "impl Shader for {name} {{\n    const PROGRAM: usize = {index};\n    type Globals = Globals;").unwrap();
        out += "    fn bind(&self, globals: &Globals, binder: &mut Binder) {\n";
        for (path, line, part) in program.parts() {
            let file = &files[path];
            let owner = if file.is_global { "globals" } else { "self" };
            let is_grouped = !is_stage(path) && file.declarations.len() > 1;
            let group = if is_grouped { format!(".{}", file.stem) } else { String::new() };
            let field = format!("{owner}{group}.{}", file.declarations[&line].field);
            writeln!(out, "        binder.{};", part.bind.replace('$', &field)).unwrap();
        }
        out += "    }\n}\n";
    }
    out
}

fn structure(name: &str, fields: String) -> String {
    format!("#[derive(Clone, Copy)]\npub struct {name} {{\n{fields}}}\n")
}

fn own_fields(file: &File) -> String {
    file.declarations
        .values()
        .map(|it| format!("    pub {}: {},\n", it.field, it.rust_type))
        .collect()
}

fn field_for(included: &File) -> String {
    match included.declarations.len() {
        0 | 1 => own_fields(included),
        _ => format!("    pub {}: {},\n", included.stem, type_name(&included.stem)),
    }
}

fn type_name(stem: &str) -> String {
    stem.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
