//! Two flat colours in known places, so that a screenshot tells where the camera is.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use glam::DVec2;
use image::RgbaImage;
use serde_json::json;

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

/// Two unit squares that face +Z: one of `color` at (-1, 0, 1), and a blue one at (1, 0, 0), which
/// rises by 1 in four seconds if it `moves`. The file's own camera sees only the blue one.
pub fn write_squares(file: &Path, color: [u8; 3], moves: bool) {
    let corners = [[-1., -1.], [1., -1.], [1., 1.], [-1., -1.], [1., 1.], [-1., 1.]];
    let positions = corners.into_iter().flat_map(|[x, y]: [f32; 2]| [x / 2.0, y / 2.0, 0.0]);
    let floats = positions.chain([0.0, 4.0]).chain([1.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
    let bytes = Vec::from_iter(floats.flat_map(f32::to_le_bytes));
    let accessor = |start: u32, count: u32, kind| json!({"bufferView": 0, "byteOffset": 4 * start, "componentType": 5126, "count": count, "type": kind});
    let material = |[red, green, blue]: [u8; 3]| {
        let factor = [red / 255, green / 255, blue / 255, 1];
        json!({"pbrMetallicRoughness": {"baseColorFactor": factor}, "doubleSided": true, "extensions": {"KHR_materials_unlit": {}}})
    };
    let mesh = |material: u32| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]});
    let rise = json!({
        "samplers": [{"input": 1, "output": 2}],
        "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
    });
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": bytes.len(), "uri": format!("data:;base64,{}", BASE64_STANDARD.encode(&bytes))}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "accessors": [accessor(0, 6, "VEC3"), accessor(18, 2, "SCALAR"), accessor(20, 2, "VEC3")],
        "materials": [material(color), material(BLUE)],
        "meshes": [mesh(0), mesh(1)],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.1}}],
        "nodes": [
            {"name": "near", "mesh": 0, "translation": [-1, 0, 1]},
            {"name": "far", "mesh": 1, "translation": [1, 0, 0]},
            {"camera": 0, "translation": [1, 0, 2]},
        ],
        "animations": Vec::from_iter(moves.then_some(rise)),
    });
    fs::write(file, document.to_string()).unwrap();
}

/// The pixels that are near one colour.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub area: usize,
    /// From the middle of the picture.
    pub center: DVec2,
}

pub fn patch(image: &RgbaImage, color: [u8; 3]) -> Patch {
    let is_near =
        |pixel: &image::Rgba<u8>| pixel.0.iter().zip(color).all(|(a, b)| a.abs_diff(b) < 48);
    let places = image.enumerate_pixels().filter(|(.., pixel)| is_near(pixel));
    let places = Vec::from_iter(places.map(|(x, y, _)| DVec2::new(x.into(), y.into()) + 0.5));
    let middle = DVec2::new(image.width().into(), image.height().into()) / 2.0;
    Patch {
        area: places.len(),
        center: places.iter().sum::<DVec2>() / places.len() as f64 - middle,
    }
}
