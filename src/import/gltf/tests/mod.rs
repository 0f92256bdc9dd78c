//! Each test writes a small file and imports it.

mod compression;
mod faults;
mod geometry;
mod materials;
mod nodes;

use std::{fs, io::Cursor};

use anyhow::Result;
use base64::{Engine, engine::general_purpose::STANDARD};
use bytemuck::Pod;
use glam::Vec3;
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::scene::Scene;

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const F32: u32 = 5126;

const TRIANGLE: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];

/// A glTF file being put together.
#[derive(Clone)]
struct File {
    json: Value,
    binary: Vec<u8>,
}

impl File {
    /// One node with one primitive, whose positions are accessor 0 in view 0.
    fn with_positions(positions: &[Vec3]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "buffers": [{}],
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{}]}],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.attribute("POSITION", F32, "VEC3", positions);
        file
    }

    fn triangle() -> Self {
        Self::with_positions(&TRIANGLE)
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        let index = items.len();
        items.push(item);
        self.json[list] = items.into();
        index
    }

    fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let (start, length) = (self.binary.len(), size_of_val(data));
        self.binary.extend(bytemuck::cast_slice::<T, u8>(data));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": length}))
    }

    fn accessor<T: Pod>(&mut self, component: u32, shape: &str, rows: &[T]) -> usize {
        let (view, count) = (self.view(rows), rows.len());
        let accessor =
            json!({"bufferView": view, "componentType": component, "type": shape, "count": count});
        self.push("accessors", accessor)
    }

    /// Returns the accessor, for changing it further.
    fn attribute<T: Pod>(&mut self, name: &str, code: u32, shape: &str, rows: &[T]) -> &mut Value {
        let accessor = self.accessor(code, shape, rows);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    fn indices(&mut self, indices: &[u16]) {
        self.primitive()["indices"] = self.accessor(U16, "SCALAR", indices).into();
    }

    fn material(&mut self, material: Value) {
        self.primitive()["material"] = self.push("materials", material).into();
    }

    /// Adds a texture and its embedded image.
    fn texture(&mut self, encoded: &[u8]) -> usize {
        let view = self.view(encoded);
        let image = self.push("images", json!({"bufferView": view}));
        self.push("textures", json!({"source": image}))
    }

    /// Adds an animation of one channel, with keys at 0 and 2 seconds.
    fn animation<T: Pod>(&mut self, node: usize, path: &str, shape: &str, values: &[T]) {
        let input = self.accessor(F32, "SCALAR", &[0.0_f32, 2.0]);
        let output = self.accessor(F32, shape, values);
        let channels = json!([{"sampler": 0, "target": {"node": node, "path": path}}]);
        let samplers = json!([{"input": input, "output": output}]);
        self.push("animations", json!({"channels": channels, "samplers": samplers}));
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let (text_length, binary_length) = (word(text.len()), word(self.binary.len()));
        let header = [*b"glTF", word(2), word(28 + text.len() + self.binary.len())].concat();
        [&header[..], &text_length, b"JSON", &text, &binary_length, b"BIN\0", &self.binary].concat()
    }

    /// The text form, with its buffer at `uri`.
    fn text(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        format!("{json:#}")
    }

    fn data_uri(&self) -> String {
        format!("data:application/octet-stream;base64,{}", STANDARD.encode(&self.binary))
    }

    fn try_load(&self) -> Result<Scene> {
        import(&[("model.glb", &self.glb())])
    }

    /// Loads a file that has nothing wrong with it.
    #[track_caller]
    fn load(&self) -> Scene {
        let scene = self.try_load().unwrap();
        assert_eq!(scene.warnings, [""; 0]);
        scene
    }

    /// Loads a file that draws, with one warning that includes `words`.
    #[track_caller]
    fn load_warning(&self, words: &str) -> Scene {
        let scene = self.try_load().unwrap();
        let warnings = &scene.warnings;
        assert!(matches!(&warnings[..], [only] if only.contains(words)), "{warnings:?}");
        assert!(!scene.instances.is_empty());
        scene
    }
}

/// Writes files into a new folder, and imports the first.
fn import(files: &[(&str, &[u8])]) -> Result<Scene> {
    let folder = tempfile::tempdir()?;
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes)?;
    }
    crate::import::load(folder.path().join(files[0].0))
}

#[track_caller]
fn assert_refused(outcome: Result<Scene>, words: &str) {
    let message = format!("{:#}", outcome.expect_err(words));
    assert!(message.contains("model.gl") && message.contains(words), "{message}");
}

/// An image of one pixel.
fn swatch(color: [u8; 4], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_pixel(1, 1, color.into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn white_png() -> Vec<u8> {
    swatch([255; 4], ImageFormat::Png)
}

#[test]
fn every_way_of_saving_gives_the_same_mesh() {
    let file = File::triangle();
    let embedded = file.text(&file.data_uri());
    let utf16 = format!("\u{feff}{embedded}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts: [Vec<u8>; _] = [
        embedded.clone().into(),
        format!("\u{feff}{}", embedded.replace('\n', "\r\n")).into(),
        utf16,
        embedded.replace("\"count\": 3", "\"count\": 3.0").into(),
        embedded.replace("\"mesh\": 0", "\"mesh\": 0, \"scale\": null").into(),
        file.text("b%C3%A4r%20100%25.bin").into(),
        file.text("bär 100%.bin").into(),
        file.text(r"old\BÄR 100%.BIN").into(),
        file.text("as%20written.bin").into(),
        file.glb(),
    ];
    for text in texts {
        let beside = ["bär 100%.bin", "as%20written.bin"].map(|name| (name, &file.binary[..]));
        let scene = import(&[("MODEL.GLTF", &text), beside[0], beside[1]]).unwrap();
        assert_eq!(scene.meshes[0].positions, TRIANGLE);
    }
}
