use glam::DVec3;

use crate::import::testing::*;

/// A unit square whose halves are wound opposite ways.
const SQUARE: [[[f32; 3]; 3]; 2] =
    [[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.]], [[-0., 0., 0.], [0., 1., 0.], [1., 1., 0.]]];

/// Every normal is zero.
fn binary(header: &str, count: u32, attributes: [u16; 2]) -> Vec<u8> {
    let mut bytes = format!("{header:80}").into_bytes();
    bytes.extend(count.to_le_bytes());
    for (facet, attribute) in SQUARE.iter().zip(attributes) {
        bytes.extend([0; 12]);
        bytes.extend(facet.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

/// One solid for each facet, and every normal wrong.
fn text(offset: DVec3, scale: f64) -> String {
    let solid = |facet: [[f32; 3]; 3]| {
        let corners = facet.map(|corner| offset + DVec3::from(corner.map(f64::from)) * scale);
        let corners = corners.map(|DVec3 { x, y, z }| format!("  vertex {x:e} {y:e} {z:e}\n"));
        let facet =
            format!("facet normal 1 0 0\n outer loop\n{} endloop\nendfacet", corners.concat());
        format!("solid vertex test\n{facet}\nendsolid vertex test\n")
    };
    SQUARE.map(solid).concat()
}

#[test]
fn every_encoding_gives_the_same_welded_two_sided_mesh() {
    let clean = load_one("a.stl", binary("", 2, [0; 2]));
    assert_eq!((clean.meshes[0].indices.len(), clean.meshes[0].positions.len()), (6, 4));
    assert!(clean.meshes[0].normals.is_empty() && clean.materials[0].double_sided);
    assert_eq!(clean.up, Some(DVec3::Z));
    let text = text(DVec3::ZERO, 1.0);
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        binary("solid part, as SolidWorks writes it", 2, [0x2020; 2]),
        [binary("solid", 2, [0; 2]), b"\r\n".to_vec()].concat(),
        text.to_uppercase().replace('\n', "\r\n").into_bytes(),
        text.replace('\n', " ").into_bytes(),
        text.replace("normal 1", "normal -1.#IND00").into_bytes(),
        utf16,
        text.into_bytes(),
    ] {
        let scene = load_one("A.STL", &bytes);
        assert_eq!(scene.meshes, clean.meshes, "{}", bytes.escape_ascii());
        assert_eq!(scene.warnings, [""; 0]);
    }
}

#[test]
fn a_small_detail_far_from_zero_stays_sharp() {
    let corner = DVec3::new(500_000.003, 5_000_000.007, 0.0);
    let bounds = load_one("a.stl", text(corner, 0.1)).summary().bounds;
    assert!(bounds.min.abs_diff_eq(corner, 1e-7));
    assert!(bounds.max.abs_diff_eq(corner + DVec3::new(0.1, 0.1, 0.0), 1e-7));
}

#[test]
fn facets_keep_colours_that_differ() {
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    for bytes in [binary("", 2, [0xfc00, 0x801f]), binary("COLOR=", 2, [0x001f, 0x7c00])] {
        let mesh = &load_one("a.stl", bytes).meshes[0];
        assert_eq!(at_corners(mesh, &mesh.colors), [red, red, red, blue, blue, blue]);
    }
}

#[test]
fn a_wrong_count_draws_the_facets_that_are_there() {
    for count in [0, 4_000_000_000] {
        let scene = load_one("a.stl", binary("solid", count, [0; 2]));
        assert_eq!(scene.summary().triangles, 2);
        assert_says(&scene.warnings[0], "it holds 2");
    }
}

#[test]
fn cut_and_empty_files_are_reported() {
    assert_says(&refusal("a.stl", &binary("solid", 2, [0; 2])[..150]), "promises 2 triangles");
    assert_says(&refusal("a.stl", "solid a\nendsolid a\n"), "no geometry");
    assert_says(&refusal("a.stl", ""), "no geometry");
    assert_says(&refusal("a.stl", "solid\nfacet\nouter loop\nvertex 1 2"), "line 4");
    let text = text(DVec3::ZERO, 1.0);
    let cut = load_one("a.stl", &text[..text.rfind("  vertex").unwrap()]);
    assert_says(&cut.warnings[0], "cut short");
}

#[test]
fn damaged_files_give_an_error_or_a_sound_scene() {
    survives_damage(&[("a.stl", &binary("solid", 2, [0xfc00, 0]))], 0);
    survives_damage(&[("a.stl", text(DVec3::ONE, 1.0).as_bytes())], 0);
}
