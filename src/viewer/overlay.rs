//! Turns egui's output into an overlay.

use std::{collections::HashMap, sync::Arc};

use egui::{ClippedPrimitive, ImageData, TextureId, TexturesDelta, epaint::Primitive};
use image::{RgbaImage, imageops};

use crate::{
    split::{Overlay, OverlayMesh, OverlayVertex},
    view::Rect,
};

/// Keeps egui's textures, so that a new primary GPU can take over at any frame.
#[derive(Default)]
pub(super) struct EguiOverlay {
    pub overlay: Overlay,
    pictures: HashMap<TextureId, Arc<RgbaImage>>,
}

impl EguiOverlay {
    pub fn update(
        &mut self,
        primitives: Vec<ClippedPrimitive>,
        mut textures: TexturesDelta,
        pixels_per_point: f32,
    ) {
        for (id, deltas) in textures.set.drain() {
            for delta in deltas {
                let ImageData::Color(patch) = delta.image;
                let patch = RgbaImage::from_raw(
                    patch.width() as u32,
                    patch.height() as u32,
                    patch.as_raw().to_vec(),
                )
                .unwrap_or_default();
                match (delta.pos, self.pictures.get_mut(&id)) {
                    (Some([left, top]), Some(picture)) => {
                        imageops::replace(Arc::make_mut(picture), &patch, left as i64, top as i64)
                    }
                    _ => drop(self.pictures.insert(id, Arc::new(patch))),
                }
            }
        }
        let in_pixels = |point: egui::Pos2| [point.x, point.y].map(|at| at * pixels_per_point);
        let corner = |point| in_pixels(point).map(|at| at.round() as u32);
        let mesh = |ClippedPrimitive { clip_rect, primitive }| {
            let Primitive::Mesh(mesh) = primitive else { return None };
            let vertex = |&index: &u32| {
                let egui::epaint::Vertex { pos, uv, color } = mesh.vertices[index as usize];
                OverlayVertex { position: in_pixels(pos), uv: uv.into(), color: color.to_array() }
            };
            Some(OverlayMesh {
                vertices: mesh.indices.iter().map(vertex).collect(),
                picture: self.pictures.get(&mesh.texture_id)?.clone(),
                clip: Rect::between(corner(clip_rect.min), corner(clip_rect.max)),
            })
        };
        self.overlay.meshes = primitives.into_iter().filter_map(mesh).collect();
        textures.free.drain().for_each(|id| drop(self.pictures.remove(&id)));
    }
}
