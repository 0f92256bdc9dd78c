//! Materials and textures against known answers.

use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};
use image::{Rgb, Rgb32FImage, Rgba, RgbaImage};
use splitframe::{
    render::Background,
    scene::*,
    split::{Options, Request},
    testing::Emulation,
    view::Size,
};

use crate::{common::*, shapes::*};

#[test]
fn white_materials_vanish_in_a_white_furnace() {
    let mut scene = Scene {
        environment: Some(Rgb32FImage::from_pixel(16, 8, Rgb([0.5; 3]))),
        ..Scene::default()
    };
    let white = Material::default();
    let kinds = [
        Material { metallic: 0.5, ..white.clone() },
        Material { metallic: 1.0, ..white.clone() },
        Material { clearcoat: 1.0, clearcoat_roughness: 0.4, ..white.clone() },
        Material { sheen_color: Vec3::ONE, sheen_roughness: 0.5, ..white.clone() },
        Material { transmission: 1.0, ..white.clone() },
        Material { ior: 2.4, specular: 0.7, ..white.clone() },
        white,
    ];
    for (row, kind) in (0..).zip(kinds) {
        for column in 0..7 {
            let at = DVec3::new(f64::from(column - 3), f64::from(row - 3), 0.0) * 0.28;
            add(
                &mut scene,
                ball(0.13),
                Material { roughness: column as f32 / 6.0, ..kind.clone() },
                at,
            );
        }
    }
    let request = Request { background: Background::Environment, ..head_on(210) };
    let grey = RgbaImage::from_pixel(210, 210, Rgba([188, 188, 188, 255]));
    assert_eq!(differing(&draw(&scene, &request), &grey, 1), 0);
    // The balls are really there.
    assert_shows_something(&draw(&scene, &head_on(210)));
}

#[test]
fn even_punctual_light_returns_what_it_brings() {
    // Directional lights spread over the front hemisphere, as bright in all as an even 0.5.
    const COUNT: u32 = 2000;
    for (metallic, roughness) in [(0.0, 0.5), (0.0, 1.0), (1.0, 0.5), (1.0, 1.0)] {
        let mut scene = scene_of(
            quad(Vec3::X, Vec3::Y),
            Material { metallic, roughness, ..Material::default() },
        );
        for index in 0..COUNT {
            let z = (f64::from(index) + 0.5) / f64::from(COUNT);
            let toward = (glam::DVec2::from_angle(f64::from(index) * 2.399_963)
                * (1.0 - z * z).sqrt())
            .extend(z);
            let rotation = glam::DQuat::from_rotation_arc(DVec3::Z, toward);
            let node = scene.add_node(
                None,
                Transform::Parts { translation: DVec3::ZERO, rotation, scale: DVec3::ONE },
            );
            let color = Vec3::splat(0.5 * std::f32::consts::TAU / COUNT as f32);
            scene.lights.push(Light { node, kind: LightKind::Directional, color, range: None });
        }
        let mut request = head_on(8);
        request.settings.environment_intensity = 0.0;
        let seen = draw(&scene, &request)[(4, 4)][0];
        assert!(seen.abs_diff(188) <= 2, "metallic {metallic}, roughness {roughness}: {seen}");
    }
}

/// Draws with descriptor indexing where the device has it, and without.
fn by_both_paths(scene: &Scene, request: &Request) -> [RgbaImage; 2] {
    [false, true].map(|without_descriptor_indexing| {
        let emulation = Emulation { without_descriptor_indexing, ..Emulation::default() };
        engine_with(Options { emulation, ..software(1) }, scene).render(request).unwrap()
    })
}

fn showing(texture: Texture) -> Material {
    Material { textures: vec![(Slot::BaseColor, texture)], ..unlit(Vec4::ONE) }
}

#[test]
fn an_8k_and_a_16_pixel_texture_both_show_every_texel() {
    let pattern = |x: u32, y: u32| {
        Rgba([(x * 37 + y * 11) as u8, (x * 5 + y * 71) as u8, (x ^ y) as u8, 255])
    };
    let mut scene = Scene::default();
    // Each quad shows the last 16 texels of its image on 16 pixels.
    for (side, x) in [(8192, -1.0), (16, 1.0)] {
        let share = Vec2::splat(16.0 / side as f32);
        let uv_transform = Affine2::from_scale_angle_translation(share, 0.0, 1.0 - share);
        let texture = Texture {
            uv_transform,
            ..Texture::of(scene.add_image(RgbaImage::from_fn(side, side, pattern)))
        };
        add(&mut scene, quad(Vec3::X, Vec3::Y), showing(texture), DVec3::X * x);
    }
    let mut request = head_on(16);
    request.view.size.width = 32;
    let expected = RgbaImage::from_fn(32, 16, |x, y| {
        if x < 16 { pattern(8176 + x, 8176 + y) } else { pattern(x - 16, y) }
    });
    for image in by_both_paths(&scene, &request) {
        assert_eq!(differing(&image, &expected, 2), 0);
    }
}

#[test]
fn a_fine_checker_fades_to_its_mean_light_at_a_distance() {
    let mut scene = Scene::default();
    let texture = Texture::of(scene.add_image(checker(512, 1, [[0, 0, 0, 255], [255; 4]])));
    add(&mut scene, quad(Vec3::X * 9.0, Vec3::new(0.0, 4.0, -4.0)), showing(texture), DVec3::ZERO);
    let grey = RgbaImage::from_pixel(37, 37, Rgba([188, 188, 188, 255]));
    for image in by_both_paths(&scene, &looking(Size::new(37, 37), DVec3::Z * 6.0, DVec3::ZERO)) {
        assert_eq!(differing(&image, &grey, 1), 0);
    }
}

#[test]
fn each_wrap_mode_continues_an_image_in_its_own_way() {
    for (wrap, expected) in [
        (Wrap::Repeat, [0, 1, 0, 1, 0, 1]),
        (Wrap::Mirror, [1, 0, 0, 1, 1, 0]),
        (Wrap::Clamp, [0, 0, 0, 1, 1, 1]),
    ] {
        let mut scene = Scene::default();
        let image =
            scene.add_image(RgbaImage::from_fn(2, 1, |x, _| Rgba([255 * x as u8, 0, 0, 255])));
        let sampler = Sampler { wrap: [wrap; 2], magnify: Filter::Nearest, ..Sampler::default() };
        let uv_transform =
            Affine2::from_scale_angle_translation(Vec2::new(3.0, 1.0), 0.0, Vec2::NEG_X);
        add(
            &mut scene,
            quad(Vec3::X, Vec3::Y),
            showing(Texture { image, sampler, uv_set: 0, uv_transform }),
            DVec3::ZERO,
        );
        for image in by_both_paths(&scene, &head_on(24)) {
            assert!(
                (0..24).all(|x| image[(x, 9)][0] == 255 * expected[x as usize / 4]),
                "{wrap:?}"
            );
        }
    }
}

#[test]
fn a_skinned_mesh_is_drawn_where_its_joint_took_it() {
    let mut mesh = quad(Vec3::X, Vec3::Y);
    mesh.influences =
        vec![vec![Influences { joints: [1, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] }; 4]];
    mesh.morph_targets =
        vec![MorphTarget { positions: vec![Vec3::Y * 100.0; 4], ..MorphTarget::default() }];
    let mut scene = scene_of(mesh, unlit(Vec4::ONE));
    let joint = scene.add_node(None, Transform::at(DVec3::X * 70.0));
    scene
        .skins
        .push(Skin { joints: [0, joint].map(|node| (node, glam::DAffine3::IDENTITY)).to_vec() });
    (scene.instances[0].skin, scene.nodes[0].weights) = (Some(0), vec![0.5]);
    let mut engine = engine_with(software(2), &scene);
    for (at, expected) in [(DVec3::new(70.0, 50.0, 0.0), 255), (DVec3::ZERO, 0)] {
        let image = engine.render(&looking(Size::new(16, 16), at + DVec3::Z * 2.0, at)).unwrap();
        assert!(image.pixels().all(|pixel| pixel[0] == expected), "at {at}");
    }
}
