//! Culling saves work, and never changes a pixel.

use glam::{DQuat, DVec3, Vec3, Vec4};
use image::RgbaImage;
use splitframe::{
    gpu::Selection,
    render::Raster,
    scene::*,
    settings::Settings,
    split::{Engine, Options, Request},
    testing::Emulation,
    view::{Projection, Size},
};

use crate::{common::*, identity::Reference, shapes::*};

const SIZE: Size = Size::new(181, 113);

/// Bowls, which are open and so show their backs, at all scales and mirrored or squashed, among
/// walls, a fence, glass and points.
fn yard() -> Scene {
    let mut random = fastrand::Rng::with_seed(11);
    let mut scene = sampler();
    add(
        &mut scene,
        quad(Vec3::X * 3.0, Vec3::Y * 2.0),
        unlit(Vec4::ONE),
        DVec3::new(1.0, 0.0, -3.0),
    );
    let mut bowl = rippled_ball(48, 0.02);
    bowl.indices.truncate(bowl.indices.len() / 9 * 6);
    let (mesh, material) = (scene.add_mesh(bowl), scene.add_material(unlit(Vec4::ONE)));
    for index in 0..40 {
        let mut vector = || DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0));
        let shape = [DVec3::ONE, DVec3::new(-1.0, 1.0, 1.0), DVec3::new(1.0, 0.3, 1.5)][index % 3];
        let placed = Transform::Parts {
            translation: vector() * DVec3::new(5.0, 1.0, 5.0) - DVec3::Z * 3.0,
            rotation: DQuat::from_scaled_axis(vector() * 3.0),
            scale: shape * 10f64.powf(vector().x - 0.7),
        };
        let node = scene.add_node(None, placed);
        scene.add_instance(node, mesh, material);
    }
    scene
}

/// Steps, leaps and changes of projection, so that the last frame is now a good guide and now not.
fn walk() -> Vec<Request> {
    let frame = |step: u32| {
        let angle = 0.07 * f64::from(step) + 2.0 * f64::from(step / 3);
        let eye = DQuat::from_rotation_y(angle) * DVec3::new(0.0, 0.3, 9.0 - 0.5 * f64::from(step));
        let mut request = looking(SIZE, eye - DVec3::Z * 3.0, DVec3::NEG_Z * 3.0);
        request.view.time = 0.1 * f64::from(step);
        if step % 5 == 4 {
            request.view.camera.projection = Projection::Orthographic { height: 7.0 };
        }
        request
    };
    (0..12).map(frame).collect()
}

fn without_occlusion(request: &Request) -> Request {
    Request { settings: Settings { occlusion_culling: false, ..request.settings }, ..*request }
}

/// A mesh that is morphed, here by nothing, has no cones and no boxes above its clusters.
fn without_bounds(mut scene: Scene) -> Scene {
    scene.meshes.last_mut().unwrap().morph_targets.push(MorphTarget::default());
    scene
}

pub fn with_primitives(engine: &mut Engine, request: &Request) -> (RgbaImage, u64) {
    engine.submit(request).unwrap();
    let frame = engine.next_frame(true).unwrap();
    (frame.image.unwrap(), frame.timing.regions.iter().map(|region| region.primitives()).sum())
}

#[test]
fn culling_changes_no_pixel_on_any_path() {
    let wide = software(1).emulation;
    let narrow = Emulation { without_64_bit_atomics: true, ..wide };
    for (raster, emulation) in
        [(Raster::Compute, wide), (Raster::Compute, narrow), (Raster::Mixed, wide)]
    {
        let options = Options { raster: Some(raster), emulation, ..software(1) };
        let mut engine = engine_with(options, &without_bounds(yard()));
        let plain = |request| with_primitives(&mut engine, &without_occlusion(request));
        let (requests, mut totals) = (walk(), [0, 0]);
        let expected = Vec::from_iter(requests.iter().map(plain));
        load(&mut engine, &yard());
        for (index, (request, (expected, all))) in requests.iter().zip(expected).enumerate() {
            let (image, left) = with_primitives(&mut engine, request);
            assert_shows_something(&image);
            assert_eq!(differing(&image, &expected, 0), 0, "{raster:?}, frame {index}");
            totals = [totals[0] + all, totals[1] + left];
        }
        assert!(emulation.without_64_bit_atomics || totals[1] * 10 < totals[0] * 8, "{totals:?}");
    }
}

#[test]
fn split_frames_cull_alike() {
    let reference = Reference::new(yard(), walk(), software(1));
    assert!(reference.check(&mut reference.engine(software(3))).0 > 1);
}

#[test]
fn what_moves_past_the_far_end_of_an_orthographic_view_still_shows() {
    let mut scene = scene_of(ball(1.0), Material::default());
    let away = Channel {
        node: 0,
        property: Property::Translation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values: vec![0.0, 0.0, 0.0, 0.0, 0.0, -200.0],
    };
    scene.animations.push(Animation { channels: vec![away] });
    let mut request = looking(SIZE, DVec3::Z * 3.0, DVec3::ZERO);
    (request.view.time, request.view.camera.projection) =
        (0.5, Projection::Orthographic { height: 3.0 });
    let mut engine = engine_with(software(1), &scene);
    let expected = engine.render(&without_occlusion(&request)).unwrap();
    assert_shows_something(&expected);
    assert!((0..2).all(|_| engine.render(&request).unwrap() == expected));
}

#[test]
fn the_back_of_a_ball_is_not_drawn() {
    let ball = rippled_ball(128, 0.0);
    let all = ball.primitive_count() as u64;
    let mut engine = engine_with(software(1), &scene_of(ball, Material::default()));
    let request = looking(Size::new(512, 512), DVec3::X * 3.0, DVec3::ZERO);
    let (_, drawn) = with_primitives(&mut engine, &without_occlusion(&request));
    assert!(all / 4 < drawn && drawn < all * 6 / 10, "{drawn} of {all}");
}

#[test]
fn what_is_hidden_or_out_of_view_adds_no_work() {
    let request = looking(SIZE, DVec3::Z * 5.0, DVec3::ZERO);
    let mut engine = Engine::new(software(1)).unwrap();
    let [few, many] = [4, 70].map(|side: u32| {
        let mut scene = scene_of(ball(0.4), Material::default());
        for index in 0..side * side {
            let [x, z] = [index % side, index / side].map(f64::from);
            let node = scene.add_node(None, Transform::at(DVec3::new(x - 2.0, 0.0, -3.0 - z)));
            scene.add_instance(node, 0, 0);
        }
        add(&mut scene, quad(Vec3::X * 9.0, Vec3::Y * 9.0), unlit(Vec4::ONE), DVec3::NEG_Z);
        load(&mut engine, &scene);
        let (first, second) = [(); 2].map(|()| with_primitives(&mut engine, &request)).into();
        assert!(first.0 == second.0 && first.1 > second.1);
        second
    });
    assert_shows_something(&few.0);
    assert!(few == many, "{} and {}", few.1, many.1);
}

#[test]
fn occlusion_culling_starts_by_itself_once_a_frame_is_heavy() {
    let mut scene = scene_of(rippled_ball(200, 0.0), Material::default());
    add(&mut scene, quad(Vec3::X * 9.0, Vec3::Y * 9.0), unlit(Vec4::ONE), DVec3::Z * 2.0);
    let mut engine = engine_with(
        Options { gpus: Selection::Software(1), emulation: Emulation::default(), ..software(1) },
        &scene,
    );
    let request = looking(SIZE, DVec3::Z * 3.0, DVec3::ZERO);
    let [first, .., last] = [(); 3].map(|()| with_primitives(&mut engine, &request).1);
    assert!(first > 30_000 && last == 2, "{first}, then {last}");
}

#[test]
fn a_coloured_scan_takes_under_24_bytes_a_triangle() {
    let bytes = |rings| {
        let mesh = rippled_ball(rings, 0.02);
        let triangles = mesh.primitive_count() as u64;
        let packed = splitframe::render::PackedScene::new(scene_of(mesh, Material::default()));
        (packed.unwrap().bytes(), triangles)
    };
    let (small, large) = (bytes(16), bytes(200));
    assert!(large.0 - small.0 < 24 * (large.1 - small.1), "{small:?} {large:?}");
}
