//! Draws an overlay into an image.

use std::sync::Arc;

use anyhow::Result;
use image::RgbaImage;

use super::Overlay;
use crate::{
    ErrorKind,
    error::invalid,
    gpu::{Buffer, Call, Commands, Draw, Gpu, Image, Memory, Resource, Specialization},
    render::OVERLAY_PROGRAM,
    scene::{Sampler, Wrap},
    view::Size,
};

pub struct Painter {
    gpu: Gpu,
    /// Holding the picture that was uploaded makes any change to it a new allocation.
    images: Vec<(Arc<RgbaImage>, Image)>,
    vertices: Option<Buffer>,
}

impl Painter {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), images: Vec::new(), vertices: None }
    }

    pub fn paint(
        &mut self,
        commands: &mut Commands,
        overlay: &Overlay,
        target: &Image,
    ) -> Result<()> {
        let size = target.size();
        let meshes = overlay.meshes.iter().filter(|it| !it.clip.intersect(size.rect()).is_empty());
        let vertices = Vec::from_iter(meshes.clone().flat_map(|mesh| &mesh.vertices).copied());
        let bytes: &[u8] = bytemuck::cast_slice(&vertices);
        if bytes.is_empty() {
            return Ok(());
        }
        let roomy = self.vertices.take().filter(|buffer| buffer.size() >= bytes.len() as u64);
        let buffer = roomy.map_or_else(
            || Buffer::new(&self.gpu, 2 * bytes.len() as u64, Memory::Shader { texel_words: 1 }),
            Ok,
        )?;
        commands.upload(bytes, self.vertices.insert(buffer.clone()), 0)?;
        self.images
            .retain(|(known, _)| meshes.clone().any(|mesh| Arc::ptr_eq(&mesh.picture, known)));

        let sampler = Sampler { wrap: [Wrap::Clamp; 2], mipmap: None, ..Sampler::default() };
        let mut vertices = 0..0;
        for mesh in meshes {
            vertices = vertices.end..vertices.end + mesh.vertices.len() as u32;
            let call = Call {
                shader: Specialization { program: OVERLAY_PROGRAM, ..Specialization::default() },
                resources: vec![
                    Resource::Texels(vec![buffer.clone()]),
                    Resource::Image(self.image_of(commands, &mesh.picture)?, sampler),
                ],
                image_table: None,
                push_constants: [size.width, size.height]
                    .map(|side| (side as f32).to_bits())
                    .into(),
            };
            commands.draw(
                &call,
                mesh.clip,
                Draw::Blended { target, vertices: vertices.clone() },
            )?;
        }
        Ok(())
    }

    fn image_of(&mut self, commands: &mut Commands, picture: &Arc<RgbaImage>) -> Result<Image> {
        if let Some((_, image)) = self.images.iter().find(|(known, _)| Arc::ptr_eq(known, picture))
        {
            return Ok(image.clone());
        }
        let size = Size::new(picture.width(), picture.height());
        let image =
            Image::texture(&self.gpu, size, 1, false).map_err(|error| {
                match ErrorKind::of(&error) {
                    Some(_) => invalid!("the overlay's picture: {error:#}").into(),
                    None => error,
                }
            })?;
        commands.upload_image(picture, &image, 0, size.rect())?;
        self.images.push((picture.clone(), image.clone()));
        Ok(image)
    }
}
