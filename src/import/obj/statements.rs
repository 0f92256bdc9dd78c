//! The lines of an OBJ file, parsed without knowing what came before them.

use anyhow::{Context, Result};
use glam::{DVec3, Vec2, Vec3};

use crate::{
    import::{
        model,
        text::{self, Words},
    },
    scene::Topology,
};

/// A run of lines.
#[derive(Default)]
pub struct Piece<'a> {
    pub points: Vec<DVec3>,
    /// For those of `points` that have one, their place and their colour.
    pub colors: Vec<(usize, DVec3)>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub statements: Vec<Statement<'a>>,
    /// The corners of all primitives in turn, as written: point, uv and normal, with 0 for none.
    pub corners: Vec<[i32; 3]>,
}

pub enum Statement<'a> {
    Primitive {
        topology: Topology,
        corners: u32,
        /// The points, uvs and normals in the piece so far, from which negative indices count.
        seen: [u32; 3],
    },
    Library(&'a [u8]),
    Material(&'a [u8]),
    /// An object's or a group's name.
    Object(&'a [u8]),
    /// Zero is off.
    SmoothingGroup(u32),
    FreeForm,
}

impl<'a> Piece<'a> {
    pub fn parse_line(&mut self, mut words: Words<'a>) -> Result<()> {
        match words.next().unwrap_or_default() {
            b"v" => {
                self.points.push(words.vector()?);
                // One more number is a weight, which only curves use; three are a colour.
                let mut next = || words.optional_number().ok().flatten();
                if let Some(red) = next()
                    && let (Some(green), Some(blue)) = (next(), next())
                {
                    self.colors.push((self.points.len() - 1, DVec3::new(red, green, blue)));
                }
            }
            b"vt" => {
                let (u, v) = (words.number()?, words.optional_number()?);
                self.uvs.push(model::top_left_uv(u, v.unwrap_or(0.0)));
            }
            b"vn" => self.normals.push(words.vector()?.normalize_or_zero().as_vec3()),
            b"f" | b"fo" => self.parse_primitive(Topology::Triangles, words)?,
            b"l" => self.parse_primitive(Topology::Lines, words)?,
            b"p" => self.parse_primitive(Topology::Points, words)?,
            b"mtllib" => self.statements.push(Statement::Library(words.rest())),
            b"usemtl" => self.statements.push(Statement::Material(words.rest())),
            b"o" | b"g" => self.statements.push(Statement::Object(words.rest())),
            b"s" => {
                let unnumbered = u32::from(words.rest() == b"on");
                let group = words.number().map_or(unnumbered, |group| group as u32);
                self.statements.push(Statement::SmoothingGroup(group));
            }
            b"curv" | b"surf" => self.statements.push(Statement::FreeForm),
            _ => {}
        }
        Ok(())
    }

    fn parse_primitive(&mut self, topology: Topology, mut words: Words) -> Result<()> {
        let first = self.corners.len();
        while !words.is_done() {
            let mut from = words;
            self.corners.push(take_corner(&mut words.0).with_context(|| {
                let word = text::excerpt(from.next().unwrap_or_default());
                format!("`{word}` is not a vertex such as `7` or `7/2/5`; correct it")
            })?);
        }
        let corners = (self.corners.len() - first) as u32;
        let seen = [self.points.len(), self.uvs.len(), self.normals.len()].map(|n| n as u32);
        self.statements.push(Statement::Primitive { topology, corners, seen });
        Ok(())
    }
}

fn take_corner(text: &mut &[u8]) -> Option<[i32; 3]> {
    let length = text.len();
    let mut corner = [take_index(text), 0, 0];
    for index in &mut corner[1..] {
        if let [b'/', rest @ ..] = text {
            *text = rest;
            *index = take_index(text);
        }
    }
    let ends = text.first().is_none_or(|&byte| text::is_gap(byte) || byte == b'#');
    (ends && text.len() < length).then_some(corner)
}

/// An index too large to hold comes out as one that is merely out of range.
fn take_index(text: &mut &[u8]) -> i32 {
    let sign = if text.first() == Some(&b'-') { -1 } else { 1 };
    if let [b'-' | b'+', rest @ ..] = text {
        *text = rest;
    }
    let mut value = 0_i64;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = (value * 10 + i64::from(digit - b'0')).min(i32::MAX.into());
        *text = rest;
    }
    sign * value as i32
}
