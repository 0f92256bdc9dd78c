//! PLY meshes, edge sets and point clouds, as text or in either byte order.

mod header;
mod rows;
mod tables;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;
use glam::{DVec3, Vec4};
use rayon::prelude::*;

use self::{
    header::Header,
    rows::Body,
    tables::{Corner, Faces, Vertices},
};
use super::{
    files, images,
    model::{self, Model, Part, Primitives},
    text,
};
use crate::scene::{Material, Scene, Slot, Texture, Topology};

pub(super) fn load(path: &Path) -> Result<Scene> {
    let file = files::read(path)?;
    let text = text::decode(&file);
    let (header, rest) = Header::parse(&text)?;
    let mut body = Body { file: &file, text: &text, rest, format: header.format };
    let mut model = Model::default();
    let (mut vertices, mut faces, mut others) = (Vertices::default(), Faces::default(), Vec::new());

    // Tables after the last that is drawn are not read, so nothing in them can fail the file.
    let drawn = ["vertex", "face", "tristrips", "edge"];
    let last = header.elements.iter().rposition(|element| drawn.contains(&element.name.as_str()));
    for element in header.elements[..last.map_or(0, |i| i + 1)].iter().filter(|e| e.count > 0) {
        match element.name.as_str() {
            "vertex" => vertices = tables::read_vertices(&mut body, element, &mut model)?,
            "face" => faces = tables::read_faces(&mut body, element, &mut model)?,
            "tristrips" => others.push(tables::read_strips(&mut body, element)?),
            "edge" => others.push(tables::read_edges(&mut body, element, &mut model)?),
            _ => _ = body.read(element, |_| Ok(()))?,
        }
    }
    others.retain(|primitives| !primitives.is_empty());
    if faces.groups.is_empty() && others.is_empty() {
        others.push(Primitives::cloud(vertices.points.len())?);
    }

    let materials = textured_materials(path, &header.textures, &mut model);
    let mut add = |vertices: &Vertices, primitives, texture: usize| {
        let mut part = part_from(vertices, primitives, &mut model);
        let material = materials.get(texture).filter(|_| !vertices.uvs.is_empty());
        let material = material.cloned().flatten();
        if material.is_some() {
            // Scanners write the colours twice over; multiplying the two would darken them.
            part.mesh.colors = Vec::new();
        }
        model.add(part, material);
    };
    for (texture, group) in faces.groups {
        if group.corners.is_empty() {
            add(&vertices, group.primitives, texture);
        } else {
            add(&gather(&vertices, &group.corners, &faces.colors), group.primitives, texture);
        }
    }
    others.into_iter().for_each(|primitives| add(&vertices, primitives, 0));
    model.finish()
}

fn part_from(vertices: &Vertices, primitives: Primitives, model: &mut Model) -> Part {
    let mut part = model.part(vertices.points.iter().copied(), primitives);
    let mesh = &mut part.mesh;
    (mesh.uvs[0], mesh.colors) = (vertices.uvs.clone(), vertices.colors.clone());
    model::use_normals(mesh, vertices.normals.clone());
    if mesh.normals.is_empty() && mesh.topology == Topology::Triangles {
        let sums = model::summed_normals(mesh);
        if model::looks_smooth(mesh, &sums) {
            model::smooth(mesh, sums);
        }
    }
    part
}

/// One vertex for each corner, with what the faces give in place of what the vertices do.
fn gather(vertices: &Vertices, corners: &[Corner], face_colors: &[[u8; 4]]) -> Vertices {
    fn pick<T: Copy>(list: &[T], places: impl Iterator<Item = u32>, missing: T) -> Vec<T> {
        let places = places.take_while(|_| !list.is_empty());
        places.map(|place| list.get(place as usize).copied().unwrap_or(missing)).collect()
    }
    let sources = || corners.iter().map(|corner| corner.vertex);
    let prefers_faces = face_colors.len() > 1 || vertices.colors.is_empty();
    Vertices {
        points: pick(&vertices.points, sources(), DVec3::NAN),
        normals: pick(&vertices.normals, sources(), Default::default()),
        uvs: match corners.iter().any(|corner| corner.uv.is_some()) && !vertices.points.is_empty() {
            true => corners.iter().map(|corner| corner.uv.unwrap_or_default()).collect(),
            false => pick(&vertices.uvs, sources(), Default::default()),
        },
        colors: match prefers_faces {
            true => pick(face_colors, corners.iter().map(|corner| corner.color), [u8::MAX; 4]),
            false => pick(&vertices.colors, sources(), [u8::MAX; 4]),
        },
    }
}

/// A material for each texture that can be read.
fn textured_materials(path: &Path, names: &[String], model: &mut Model) -> Vec<Option<Material>> {
    let folder = path.parent().unwrap_or(path);
    let decoded: Vec<_> = names.par_iter().map(|name| images::load(folder, name)).collect();
    let material = |image: Result<_>| {
        let image = image.map_err(|error| model.warn(format!("left out a texture: {error:#}")));
        let textures = vec![(Slot::BaseColor, Texture::of(model.scene.add_image(image.ok()?)))];
        Some(Material { base_color: Vec4::ONE, textures, ..model::light_grey() })
    };
    decoded.into_iter().map(material).collect()
}
