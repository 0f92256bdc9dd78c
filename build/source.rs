//! The shader files, and the GLSL that one stage of a program comes to.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    fmt::Write,
    fs,
    path::Path,
};

use crate::{
    declarations::{Declaration, Kind, Part},
    layout::Translation,
};

/// By their paths under `shaders/`.
pub type Files = BTreeMap<String, File>;

pub struct File {
    /// Its name without folder or extension.
    pub stem: String,
    pub text: String,
    /// By line.
    pub declarations: BTreeMap<usize, Declaration>,
    /// A line `GLOBAL;` says that the graph supplies what it declares, and that no pass need.
    pub is_global: bool,
}

pub fn read_folder(folder: &str, files: &mut Files) {
    for entry in fs::read_dir(Path::new("shaders").join(folder)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            read_folder(&format!("{folder}{name}/"), files);
        } else if let Some((stem, "glsl" | "comp" | "vert" | "frag")) = name.rsplit_once('.') {
            let text = fs::read_to_string(entry.path()).unwrap();
            let declared = |(index, line)| Some((index, Declaration::parse(line)?));
            let file = File {
                stem: stem.to_owned(),
                declarations: text.lines().enumerate().filter_map(declared).collect(),
                is_global: text.lines().any(|line| line == "GLOBAL;"),
                text,
            };
            files.insert(format!("{folder}{name}"), file);
        }
    }
}

fn included(line: &str) -> Option<&str> {
    line.strip_prefix("#include \"")?.strip_suffix('"')
}

/// One compute shader, or a vertex and a fragment shader of one name.
pub struct Program<'a> {
    files: &'a Files,
    pub stages: Vec<&'a str>,
    /// The stages and all that they include.
    pub paths: Vec<&'a str>,
}

impl<'a> Program<'a> {
    pub fn new(files: &'a Files, stages: Vec<&'a str>) -> Self {
        let (mut paths, mut next) = ([&["graph/prelude.glsl"], &stages[..]].concat(), 0);
        while let Some(&path) = paths.get(next) {
            let file = files.get(path).unwrap_or_else(|| panic!("there is no shaders/{path}"));
            for path in file.text.lines().filter_map(included).filter(|it| *it != "loaders.glsl") {
                paths.extend((!paths.contains(&path)).then_some(path));
            }
            next += 1;
        }
        Self { files, stages, paths }
    }

    pub fn name(&self) -> &'a str {
        &self.files[self.stages[0]].stem
    }

    /// Each with its file and line, in the order that they are numbered and bound in. Push
    /// constants with the widest alignment come first, so that none needs padding.
    pub fn parts(&self) -> Vec<(&'a str, usize, &'a Part)> {
        let mut parts = Vec::new();
        for &path in &self.paths {
            for (&line, declaration) in &self.files[path].declarations {
                parts.extend(declaration.parts.iter().map(|part| (path, line, part)));
            }
        }
        parts.sort_by_key(|(.., part)| {
            Reverse(if let Kind::Push(words) = part.kind { words } else { 0 })
        });
        parts
    }

    /// Each switch doubles them. The first is the lowest bit of a variant's number.
    pub fn variant_count(&self) -> usize {
        1 << self.parts().iter().filter(|(.., part)| part.kind == Kind::Switch).count()
    }

    pub fn source(&self, stage: &str, variant: usize, layouts: &Translation) -> String {
        let mut out =
            "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n".to_owned();
        out += if stage.ends_with(".comp") { "#define COMPUTE\n" } else { "" };
        let (mut pushed, mut counts) = (String::new(), HashMap::new());
        let mut declared: HashMap<_, String> = HashMap::new();
        for (path, line, Part { kind, glsl, .. }) in self.parts() {
            let (number, text) =
                (counts.entry(kind).or_insert(0), declared.entry((path, line)).or_default());
            match kind {
                Kind::Switch => writeln!(out, "#define {glsl} {}", variant >> *number & 1).unwrap(),
                Kind::Push(_) => pushed += glsl,
                _ => *text += &glsl.replace('@', &number.to_string()),
            }
            *number += 1;
        }
        if !pushed.is_empty() {
            writeln!(out, "layout(push_constant) uniform Pushed {{ {pushed} }};").unwrap();
        }
        out += &layouts.glsl;
        let mut expander = Expander { files: self.files, layouts, declared, seen: Vec::new(), out };
        expander.add("graph/prelude.glsl");
        expander.add(stage);
        expander.out
    }
}

/// Includes each file once, so that none needs an include guard.
struct Expander<'a> {
    files: &'a Files,
    layouts: &'a Translation,
    /// The GLSL that replaces each declaration.
    declared: HashMap<(&'a str, usize), String>,
    seen: Vec<&'a str>,
    out: String,
}

impl<'a> Expander<'a> {
    fn add(&mut self, path: &'a str) {
        if path == "loaders.glsl" {
            self.out += &self.layouts.loaders;
        } else if !self.seen.contains(&path) {
            self.seen.push(path);
            writeln!(self.out, "#line 1 \"{path}\"").unwrap();
            for (index, line) in self.files[path].text.lines().enumerate() {
                if let Some(other) = included(line) {
                    self.add(other);
                    writeln!(self.out, "#line {} \"{path}\"", index + 2).unwrap();
                } else {
                    let line = self.declared.get(&(path, index)).map_or(line, String::as_str);
                    writeln!(self.out, "{}", if line == "GLOBAL;" { "" } else { line }).unwrap();
                }
            }
        }
    }
}
