//! Draws egui's output over a frame, on the primary.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
use egui::{ClippedPrimitive, ColorImage, ImageData, TextureId, TexturesDelta, epaint::Primitive};

use crate::{
    gpu::{Bindings, Buffer, Commands, Draw, Gpu, Image, Memory, Pipeline},
    scene::{Sampler, Wrap},
    view::{Rect, Size},
};

/// What to draw. It keeps its own pictures, so that a new primary can take over at any frame.
#[derive(Default)]
pub struct Overlay {
    pictures: HashMap<TextureId, Arc<ColorImage>>,
    /// Pictures that egui is done with once the present primitives have been drawn.
    expiring: Vec<TextureId>,
    primitives: Vec<ClippedPrimitive>,
    pixels_per_point: f32,
}

impl Overlay {
    pub fn update(
        &mut self,
        primitives: Vec<ClippedPrimitive>,
        mut textures: TexturesDelta,
        pixels_per_point: f32,
    ) {
        self.pictures.retain(|id, _| !self.expiring.contains(id));
        for (id, deltas) in textures.set.drain() {
            for delta in deltas {
                let ImageData::Color(patch) = delta.image;
                match (delta.pos, self.pictures.get_mut(&id)) {
                    (Some([left, top]), Some(picture)) => {
                        let picture = Arc::make_mut(picture);
                        for (y, row) in (top..).zip(patch.pixels.chunks(patch.width().max(1))) {
                            picture.pixels[y * picture.size[0] + left..][..row.len()]
                                .copy_from_slice(row);
                        }
                    }
                    _ => drop(self.pictures.insert(id, patch)),
                }
            }
        }
        self.expiring = textures.free.drain().collect();
        (self.primitives, self.pixels_per_point) = (primitives, pixels_per_point);
    }
}

pub(super) struct Painter {
    gpu: Gpu,
    /// Holding the picture that was uploaded makes any change to it a new allocation.
    images: HashMap<TextureId, (Arc<ColorImage>, Image)>,
    vertices: Option<Buffer>,
    indices: Option<Buffer>,
}

impl Painter {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), images: HashMap::new(), vertices: None, indices: None }
    }

    pub fn paint(
        &mut self,
        commands: &mut Commands,
        overlay: &Overlay,
        target: &Image,
    ) -> Result<()> {
        self.upload_pictures(commands, overlay)?;
        let meshes = || {
            overlay.primitives.iter().filter_map(|clipped| match &clipped.primitive {
                Primitive::Mesh(mesh) if !mesh.is_empty() => Some((clipped.clip_rect, mesh)),
                _ => None,
            })
        };
        let vertices: Vec<_> = meshes().flat_map(|(_, mesh)| &mesh.vertices).copied().collect();
        let indices: Vec<_> = meshes().flat_map(|(_, mesh)| &mesh.indices).copied().collect();
        if indices.is_empty() {
            return Ok(());
        }
        let bindings = Bindings::default()
            .buffer(
                "vertices",
                upload(&self.gpu, commands, &mut self.vertices, bytemuck::cast_slice(&vertices))?,
            )
            .buffer(
                "indices",
                upload(&self.gpu, commands, &mut self.indices, bytemuck::cast_slice(&indices))?,
            );

        let pipeline = Pipeline { shader: "overlay", specialization: Default::default() };
        let sampler = Sampler { wrap: [Wrap::Clamp; 2], mipmap: None, ..Sampler::default() };
        let in_points = |pixels: u32| (pixels as f32 / overlay.pixels_per_point).to_bits();
        let corner = |point: egui::Pos2| {
            [point.x, point.y].map(|at| (at * overlay.pixels_per_point).round() as u32)
        };
        let (mut first_word, mut first_index) = (0, 0);
        for (clip, mesh) in meshes() {
            let scissor =
                Rect::between(corner(clip.min), corner(clip.max)).intersect(target.size().rect());
            let end = first_index + mesh.indices.len() as u32;
            if let Some((_, image)) =
                self.images.get(&mesh.texture_id).filter(|_| !scissor.is_empty())
            {
                let push =
                    [in_points(target.size().width), in_points(target.size().height), first_word];
                let draw = Draw::Blended { target, vertices: first_index..end };
                commands.draw(
                    pipeline,
                    &bindings.clone().image(image, sampler),
                    &push,
                    scissor,
                    draw,
                )?;
            }
            (first_word, first_index) =
                (first_word + size_of_val(&mesh.vertices[..]) as u32 / 4, end);
        }
        Ok(())
    }

    fn upload_pictures(&mut self, commands: &mut Commands, overlay: &Overlay) -> Result<()> {
        self.images.retain(|id, (known, _)| {
            overlay.pictures.get(id).is_some_and(|picture| Arc::ptr_eq(picture, known))
        });
        for (&id, picture) in &overlay.pictures {
            if !self.images.contains_key(&id) {
                let size = Size::new(picture.width() as u32, picture.height() as u32);
                let image = Image::texture(&self.gpu, size, 1, false)?;
                commands.upload_image(picture.as_raw(), &image, 0, size.rect())?;
                self.images.insert(id, (picture.clone(), image));
            }
        }
        Ok(())
    }
}

fn upload<'a>(
    gpu: &Gpu,
    commands: &mut Commands,
    buffer: &'a mut Option<Buffer>,
    bytes: &[u8],
) -> Result<&'a Buffer> {
    let roomy = buffer.take().filter(|buffer| buffer.size() >= bytes.len() as u64);
    let fresh = || Buffer::new(gpu, 2 * bytes.len() as u64, Memory::Shader { texel_words: 1 });
    let buffer = buffer.insert(roomy.map_or_else(fresh, Ok)?);
    commands.upload(bytes, buffer, 0)?;
    Ok(buffer)
}
