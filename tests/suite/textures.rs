//! Textures that are turned, or cut out, or seen from afar.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine2, DVec3, Mat2, Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};
use splitframe::{
    render::Background,
    scene::*,
    split::{Options, Request},
    testing::Emulation,
    view::Size,
};

use crate::{common::*, identity::Reference, shapes::*};

/// The normals of a dome, which looks the same however it is turned.
fn dome() -> RgbaImage {
    RgbaImage::from_fn(64, 64, |x, y| {
        let lean = Vec2::new(x as f32 - 31.5, 31.5 - y as f32) / 40.0;
        Rgba((lean.extend(1.0).normalize() * 127.5 + 128.0).extend(255.0).as_u8vec4().into())
    })
}

fn about_the_middle(matrix: Mat2) -> Affine2 {
    Affine2::from_mat2_translation(matrix, 0.5 - matrix * Vec2::splat(0.5))
}

fn draw_dome(mesh: Mesh, textures: &[(Slot, Texture)]) -> RgbaImage {
    let material = Material {
        textures: textures.to_vec(),
        clearcoat: 1.0,
        clearcoat_roughness: 0.3,
        ..Material::default()
    };
    draw(&Scene { images: vec![dome()], ..scene_of(mesh, material) }, &head_on(64))
}

#[test]
fn a_normal_map_turns_with_its_image() {
    let bare = Mesh { normals: vec![Vec3::Z; 4], ..quad(Vec3::X, Vec3::Y) };
    let with_tangents = Mesh { tangents: vec![[1.0, 0.0, 0.0, 1.0]; 4], ..bare.clone() };
    let mirror = Mat2::from_diagonal(Vec2::new(-1.0, 1.0));
    let quarter = Mat2::from_angle(FRAC_PI_2);
    for mesh in [bare, with_tangents] {
        let both = |texture| [(Slot::Normal, texture), (Slot::ClearcoatNormal, texture)];
        let upright = draw_dome(mesh.clone(), &both(Texture::of(0)));
        assert_shows_something(&upright);
        for matrix in [Mat2::from_angle(PI), quarter, mirror, quarter * mirror] {
            let uv_transform = about_the_middle(matrix);
            let turned = draw_dome(mesh.clone(), &both(Texture { uv_transform, ..Texture::of(0) }));
            assert_eq!(differing(&turned, &upright, 6), 0, "{matrix}");

            let mut two_sets = mesh.clone();
            two_sets.uvs[1] =
                mesh.uvs[0].iter().map(|&uv| uv_transform.transform_point2(uv)).collect();
            let second = (Slot::ClearcoatNormal, Texture { uv_set: 1, ..Texture::of(0) });
            let turned = draw_dome(two_sets, &[(Slot::Normal, Texture::of(0)), second]);
            assert_eq!(differing(&turned, &upright, 6), 0, "a second set, {matrix}");
        }
    }
}

fn card(image: RgbaImage, alpha: Alpha) -> Scene {
    let material =
        Material { alpha, textures: vec![(Slot::BaseColor, Texture::of(0))], ..unlit(Vec4::ONE) };
    Scene { images: vec![image], ..scene_of(quad(Vec3::X, Vec3::Y), material) }
}

/// Yellow where `is_solid`, and elsewhere a black that must never show.
fn cutout(side: u32, mut is_solid: impl FnMut(u32, u32) -> bool) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        Rgba(if is_solid(x, y) { [255, 255, 0, 255] } else { [0; 4] })
    })
}

#[test]
fn a_mask_covers_the_same_share_from_any_distance() {
    let mut random = fastrand::Rng::with_seed(1);
    let blades = Vec::from_iter((0..128 * 128).map(|_| random.f32() < 0.3));
    let patterns = [
        (cutout(512, |x, y| blades[(y / 4 * 128 + x / 4) as usize]), 0.3),
        (cutout(512, |x, _| x % 8 < 2), 0.25),
        (cutout(500, |x, y| x % 10 >= 2 && y % 10 >= 2), 0.64),
    ];
    for (image, share) in patterns {
        let scene = card(image, Alpha::Mask { cutoff: 0.5 });
        for without_descriptor_indexing in [false, true] {
            let emulation = Emulation { without_descriptor_indexing, ..Emulation::default() };
            let mut engine = engine_with(Options { emulation, ..software(1) }, &scene);
            for side in [383, 211, 128, 100, 64] {
                let image = engine.render(&head_on(side)).unwrap();
                let (solid, empty) = (count_of(&image, [255, 255, 0]), count_of(&image, [0; 3]));
                assert_eq!(solid + empty, image.pixels().len(), "a fringe at {side}");
                let covered = solid as f64 / f64::from(side * side);
                assert!(
                    (covered / share - 1.0).abs() < 0.08,
                    "{covered} and not {share} at {side}"
                );
            }
        }
        let mut smoothed = Request { background: Background::Transparent, ..head_on(100) };
        smoothed.settings.antialias = true;
        let alpha: f64 = draw(&scene, &smoothed).pixels().map(|pixel| f64::from(pixel[3])).sum();
        assert!((alpha / 255e4 / share - 1.0).abs() < 0.08, "{alpha} when smoothed, for {share}");
        let reference = Reference::new(scene, vec![head_on(61); 3], software(1));
        reference.check(&mut reference.engine(software(3)));
    }
}

#[test]
fn a_large_cutout_keeps_a_clean_edge_from_afar() {
    let scene = card(cutout(1024, |x, _| x < 500), Alpha::Mask { cutoff: 0.5 });
    let image = draw(&scene, &head_on(64));
    assert!(image.enumerate_pixels().all(|(x, _, pixel)| (pixel[0] == 255) == (x < 31)));
}

#[test]
fn what_is_transparent_lends_no_colour_to_a_blended_edge() {
    let scene = card(cutout(256, |x, y| x % 32 < 13 && y % 64 < 32), Alpha::Blend);
    let mut engine = engine_with(software(1), &scene);
    for distance in [0.7, 3.0, 12.0, 40.0] {
        let request = looking(Size::new(128, 128), DVec3::Z * distance, DVec3::ZERO);
        let image =
            engine.render(&Request { background: Background::Transparent, ..request }).unwrap();
        let shown = Vec::from_iter(image.pixels().filter(|pixel| pixel[3] > 16));
        assert!(shown.iter().any(|pixel| pixel[3] < 200), "no edge from {distance}");
        assert!(shown.iter().all(|pixel| pixel[0] >= 254 && pixel[2] == 0), "from {distance}");
    }
}

#[test]
fn an_opaque_material_ignores_the_alpha_of_an_image_that_another_blends() {
    let image = checker(64, 1, [[255, 0, 0, 255], [0, 0, 255, 0]]);
    let mut scene = card(image, Alpha::Opaque);
    scene.add_material(Material { alpha: Alpha::Blend, ..scene.materials[0].clone() });
    assert_eq!(count_of(&draw(&scene, &head_on(8)), [188, 0, 188]), 64);
}
