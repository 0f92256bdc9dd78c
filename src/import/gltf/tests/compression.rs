use super::*;

impl File {
    /// Replaces a view with a compressed one, whose own buffer is only a stand-in.
    fn compress(&mut self, view: usize, encoded: &[u8], mut details: Value) {
        let stored = self.view(encoded);
        for key in ["buffer", "byteOffset", "byteLength"] {
            details[key] = self.json["bufferViews"][stored][key].clone();
        }
        let stand_in = self.push("buffers", json!({"uri": "never-saved.bin"}));
        self.json["bufferViews"][view]["buffer"] = stand_in.into();
        self.json["bufferViews"][view]["extensions"]["KHR_meshopt_compression"] = details;
    }
}

pub fn meshopt_triangle() -> File {
    let mut file = File::with_positions(&[Vec3::NAN; 3]);
    file.indices(&[9; 3]);
    file.attribute("NORMAL", I16, "VEC3", &[[0_i16; 4]; 3])["normalized"] = true.into();
    file.json["bufferViews"][2]["byteStride"] = 8.into();
    let details = |mode: &str, stride: u32, filter: &str| -> Value {
        json!({"mode": mode, "byteStride": stride, "count": 3, "filter": filter})
    };
    // Under the exponential filter, a small integer stands for itself.
    let positions = TRIANGLE.map(|corner| corner.as_uvec3());
    let positions = meshopt::encode_vertex_buffer(&positions).unwrap();
    file.compress(0, &positions, details("ATTRIBUTES", 12, "EXPONENTIAL"));
    let indices = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    file.compress(1, &indices, details("TRIANGLES", 2, "NONE"));
    let normals = meshopt::encode_vertex_buffer(&[[i16::MAX, 0, i16::MAX, 0]; 3]).unwrap();
    file.compress(2, &normals, details("ATTRIBUTES", 8, "OCTAHEDRAL"));
    file
}

/// The accessor understates the stream's count, as it does in files from some encoders.
pub fn draco_triangle() -> File {
    let stream = [
        b"DRACO".as_slice(),
        &[2, 2, 1, 0, 0, 0], // version 2.2, a mesh, stored in order, no flags
        &[1, 3, 1, 2, 0, 1], // one face, three points, plain indices
        &[1, 1, 0, 9, 3, 0, 7, 0], // one attribute: a position of three floats, with id 7
        bytemuck::cast_slice(&TRIANGLE),
    ];
    let mut file = File::with_positions(&[Vec3::NAN]);
    file.json["accessors"][0]["bufferView"] = Value::Null;
    let draco = json!({"bufferView": file.view(&stream.concat()), "attributes": {"POSITION": 7}});
    file.primitive()["extensions"]["KHR_draco_mesh_compression"] = draco;
    file
}

/// A triangle under a 3x2 KTX2 image, which is one UASTC block of a single colour.
pub fn basis_triangle(color: [u8; 4], zstd: bool) -> File {
    let block = (0x17 | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    let raw_frame = [0x28, 0xb5, 0x2f, 0xfd, 0x20, 16, 16 << 3 | 1, 0, 0];
    let level = [if zstd { &raw_frame[..] } else { &[] }, &block].concat();
    let header = [0, 1, 3, 2, 0, 0, 1, 1, if zstd { 2 } else { 0 }, 104, 44, 0, 0, 0, 0, 0, 0];
    let level_index = [148, 0, level.len() as u32, 0, 16, 0];
    let format = [44, 0, 40 << 16 | 2, 0x0002_01a6, 0x0303, 16, 0, 0x037f_0000, 0, 0, u32::MAX];
    let words = [&header[..], &level_index, &format].concat();
    let ktx2 = [b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words), &level[..]].concat();

    let mut file = File::triangle();
    file.texture(&ktx2);
    file.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    file.material(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    file
}

#[test]
fn decodes_meshopt_views_and_their_filters() {
    let mesh = &meshopt_triangle().load().meshes[0];
    assert_eq!(mesh.positions, TRIANGLE);
    assert_eq!(mesh.indices, [0, 1, 2]);
    assert_eq!(mesh.normals, [Vec3::X; 3]);
}

#[test]
fn decodes_draco() {
    let mesh = &draco_triangle().load().meshes[0];
    assert_eq!(mesh.positions, TRIANGLE);
    assert_eq!(mesh.indices, [2, 0, 1]);
}

#[test]
fn decodes_basis_with_and_without_zstd() {
    for zstd in [false, true] {
        let expected = RgbaImage::from_pixel(3, 2, [200, 100, 50, 25].into());
        assert_eq!(basis_triangle([200, 100, 50, 25], zstd).load().images, [expected]);
    }
}

#[test]
fn decodes_meshopt_sequences_colours_and_rotations() {
    let mut file = File::triangle();
    file.indices(&[0; 2]);
    file.primitive()["mode"] = 1.into();
    let sequence = meshopt::encode_index_sequence(&[2, 0], 3).unwrap();
    file.compress(1, &sequence, json!({"mode": "INDICES", "byteStride": 2, "count": 2}));

    let filtered = |filter: &str, stride: u32| -> Value {
        json!({"mode": "ATTRIBUTES", "byteStride": stride, "count": 3, "filter": filter})
    };
    file.attribute("COLOR_0", U8, "VEC4", &[[0_u8; 4]; 3])["normalized"] = true.into();
    let white_in_ycocg = meshopt::encode_vertex_buffer(&[[255_u8, 0, 0, 255]; 3]).unwrap();
    file.compress(3, &white_in_ycocg, filtered("COLOR", 4));

    // The low bits of the last number say which component was left out: here Z, which is one.
    let turns = file.accessor(I16, "VEC4", &[[0_i16; 4]; 3]);
    let half_turns = meshopt::encode_vertex_buffer(&[[0, 0, 0, i16::MAX - 1]; 3]).unwrap();
    file.compress(5, &half_turns, filtered("QUATERNION", 8));
    let instancing = json!({"attributes": {"ROTATION": turns}});
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] = instancing;

    let scene = file.load();
    assert_eq!(scene.meshes[0].colors, [[255; 4]; 2]);
    assert_eq!(scene.summary().bounds.min, glam::DVec3::NEG_Y);
}
