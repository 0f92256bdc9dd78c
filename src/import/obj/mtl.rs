//! The statements of an MTL file.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use glam::{Affine2, Vec2, Vec3};

use crate::import::{
    files, inputs,
    stream::take_line,
    text::{self, Words},
};

/// One material's statements, by their keywords in lower case.
pub struct Definition {
    /// Where its textures are named from.
    pub folder: PathBuf,
    statements: HashMap<String, String>,
    /// A warning about the first statement whose numbers cannot be read.
    pub fault: Option<String>,
}

/// The statements of numbers that are drawn.
const NUMERIC: [&str; 11] = ["kd", "ks", "ke", "ns", "d", "tr", "pr", "pm", "pc", "pcr", "ps"];

/// A texture statement.
#[derive(Debug, PartialEq)]
pub struct Map {
    pub file: String,
    /// In coordinates that start at the top left.
    pub transform: Affine2,
    pub clamp: bool,
    pub strength: f32,
}

/// The materials in a file, by name.
pub fn read(path: &Path) -> Result<Vec<(String, Definition)>> {
    let file = files::read(path)?;
    let text = text::decode(&file);
    let (mut rest, mut definitions) = (&text[..], Vec::<(_, Definition)>::new());
    let folder = path.parent().unwrap_or(path);
    while !rest.is_empty() {
        let line = take_line(&mut rest);
        let plain = text::with_plain_spaces(line);
        let mut words = Words(plain.as_bytes());
        let keyword = text::name(words.next().unwrap_or_default()).to_lowercase();
        if NUMERIC.contains(&&*keyword)
            && !has_numbers(words, if keyword.starts_with('k') { 3 } else { 1 })
        {
            let fault = || {
                format!(
                    "left out {} of {}: `{}` needs plain numbers",
                    text::place(&text, line),
                    path.display(),
                    text::excerpt(line.trim_ascii())
                )
            };
            definitions
                .last_mut()
                .map(|(_, definition)| definition.fault.get_or_insert_with(fault));
            continue;
        }
        // Names keep their own spaces, since they must match those in other files.
        let mut exact = Words(line);
        let is_plain =
            exact.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()));
        let value = if is_plain && !NUMERIC.contains(&&*keyword) { exact } else { words };
        let value = text::name_in(value);
        if keyword.starts_with("map_")
            || ["bump", "norm", "decal", "disp", "refl"].contains(&&*keyword)
        {
            // Even a map that is never drawn is part of the model.
            inputs::remember_named(folder, &Map::parse(&value).file);
        }
        if keyword == "newmtl" {
            let (folder, statements) = (folder.to_owned(), HashMap::new());
            definitions.push((value, Definition { folder, statements, fault: None }));
        } else if let Some((_, definition)) = definitions.last_mut() {
            definition.statements.insert(keyword, value);
        }
    }
    Ok(definitions)
}

/// Whether the first `count` words, or as many as there are, are numbers.
fn has_numbers(mut words: Words, count: usize) -> bool {
    std::iter::from_fn(|| words.optional_number().transpose())
        .take(count)
        .all(|number| number.is_ok())
}

impl Definition {
    fn numbers(&self, keyword: &str) -> impl Iterator<Item = f32> {
        let mut words = Words(self.statements.get(keyword).map_or(&[], |value| value.as_bytes()));
        let next = move || Some(words.number().ok()? as f32).filter(|number| number.is_finite());
        std::iter::from_fn(next).fuse().map(|number| number.max(0.0))
    }

    /// Finite and not negative.
    pub fn number(&self, keyword: &str) -> Option<f32> {
        self.numbers(keyword).next()
    }

    pub fn fraction(&self, keyword: &str) -> Option<f32> {
        self.number(keyword).map(|number| number.min(1.0))
    }

    /// One number is a grey.
    pub fn color(&self, keyword: &str) -> Option<Vec3> {
        let mut numbers = self.numbers(keyword);
        let red = numbers.next()?;
        Some(Vec3::new(red, numbers.next().unwrap_or(red), numbers.next().unwrap_or(red)))
    }

    /// The first of `keywords` that names a file.
    pub fn map(&self, keywords: &[&str]) -> Option<Map> {
        let values = keywords.iter().filter_map(|keyword| self.statements.get(*keyword));
        values.map(|value| Map::parse(value)).find(|map| !matches!(map.file.as_str(), "" | "."))
    }
}

impl Map {
    /// Options may come before or after the file's name, which is everything else.
    fn parse(statement: &str) -> Self {
        let (mut offset, mut scale) = (Vec2::ZERO, Vec2::ONE);
        let (mut file, mut clamp, mut strength) = (String::new(), false, 1.0);
        let mut words =
            text::uncommented_file(statement).split_inclusive(char::is_whitespace).peekable();
        while let Some(word) = words.next() {
            let mut arguments = words.by_ref().map(str::trim).filter(|word| !word.is_empty());
            match word.trim() {
                "-clamp" => clamp = arguments.next() == Some("on"),
                "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => {
                    arguments.next();
                }
                option @ ("-o" | "-s" | "-t" | "-mm" | "-bm" | "-boost" | "-texres") => {
                    let most = match option {
                        "-o" | "-s" | "-t" => 3,
                        "-mm" => 2,
                        _ => 1,
                    };
                    let number = |word: &str| {
                        word.trim().replace(',', ".").parse().ok().filter(|n: &f32| n.is_finite())
                    };
                    let fits = |word: &&str| word.trim().is_empty() || number(word).is_some();
                    let numbers = std::iter::from_fn(|| words.next_if(fits)).filter_map(number);
                    let numbers: Vec<f32> = numbers.take(most).collect();
                    match (option, &numbers[..]) {
                        ("-o", &[u, ref v @ ..]) => {
                            offset = Vec2::new(u, *v.first().unwrap_or(&0.0))
                        }
                        ("-s", &[u, ref v @ ..]) => {
                            scale = Vec2::new(u, *v.first().unwrap_or(&1.0))
                        }
                        ("-bm", &[value]) => strength = value,
                        _ => {}
                    }
                }
                _ => file.push_str(word),
            }
        }
        let shift = Vec2::new(offset.x, (1.0 - scale.y - offset.y).clamp(f32::MIN, f32::MAX));
        let transform = Affine2::from_scale_angle_translation(scale, 0.0, shift);
        Self { file: file.trim().to_owned(), transform, clamp, strength }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_may_stand_on_either_side_of_a_name_with_spaces() {
        let transform = Affine2::from_cols(Vec2::X * 2.0, Vec2::Y * 3.0, Vec2::new(0.5, -2.0));
        let expected = Map { file: "1 old  oak.png".into(), transform, clamp: true, strength: 4.0 };
        for statement in [
            "-s 2 3 1 -o 0.5 -clamp on -imfchan r -bm 4 1 old  oak.png",
            "1 old  oak.png -bm  4 -clamp  on -o 0.5 0 -s 2 3 # a comment",
        ] {
            assert_eq!(Map::parse(statement), expected);
        }
    }
}
