//! The kinds of material that the demos are made of. Colours are sRGB, as `0xrrggbb`.

use glam::Vec3;

use crate::scene::{Material, linear_from_srgb};

pub fn color(rgb: u32) -> Vec3 {
    let [_, channels @ ..] = rgb.to_be_bytes();
    channels.map(|byte| linear_from_srgb(f32::from(byte) / 255.0)).into()
}

pub fn plain(rgb: u32, roughness: f32) -> Material {
    Material { base_color: color(rgb).extend(1.0), roughness, ..Material::default() }
}

pub fn metal(rgb: u32, roughness: f32) -> Material {
    Material { metallic: 1.0, ..plain(rgb, roughness) }
}

pub fn glowing(rgb: u32, strength: f32) -> Material {
    Material { emissive: color(rgb) * strength, ..plain(0, 0.4) }
}

pub fn glaze(rgb: u32) -> Material {
    Material { ior: 1.65, ..plain(rgb, 0.16) }
}
