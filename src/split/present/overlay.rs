//! Textured triangles to draw over a frame, such as a user interface.

use std::sync::Arc;

use image::RgbaImage;

use crate::view::Rect;

/// Meshes are drawn in order. Their colours are premultiplied, and are mixed as sRGB.
#[derive(Clone, Default)]
pub struct Overlay {
    pub meshes: Vec<OverlayMesh>,
}

#[derive(Clone)]
pub struct OverlayMesh {
    /// Three for each triangle.
    pub vertices: Vec<OverlayVertex>,
    /// It is uploaded again only when a mesh names another allocation.
    pub picture: Arc<RgbaImage>,
    /// Nothing is drawn outside these pixels.
    pub clip: Rect,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct OverlayVertex {
    /// In pixels from the top left.
    pub position: [f32; 2],
    pub uv: [f32; 2],
    pub color: [u8; 4],
}
