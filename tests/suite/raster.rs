//! The rasterisers' rules: no cracks, no pixel twice, and the same picture by every path.

use std::cell::{Cell, RefCell};

use glam::{DQuat, DVec3, Vec3, Vec4};
use image::RgbaImage;
use proptest::{prelude::*, test_runner::TestRunner};
use splitframe::{
    render::Raster,
    scene::*,
    split::{Engine, Options, Request},
    testing::Emulation,
    view::{Projection, Size},
};

use crate::{common::*, shapes::*};

const SIZE: Size = Size::new(331, 203);

fn direction() -> impl Strategy<Value = DVec3> {
    [-1.0..1.0, -1.0..1.0, -1.0..1.0f64].prop_map(|xyz| DVec3::from(xyz).normalize_or(DVec3::X))
}

/// A convex room, finely ringed in one belt and coarse elsewhere, seen from anywhere inside it:
/// triangles run from under a pixel to far past the near plane and the guard band.
fn room_and_view() -> impl Strategy<Value = (Mesh, Request)> {
    let shape = (0.1..0.6f32, 0.02..0.3f32, prop_oneof![3u32..9, 100u32..300]);
    (shape, direction(), prop_oneof![0.0..0.9, 0.99..0.9999f64], direction(), 20.0..150.0).prop_map(
        |((start, width, around), toward, depth, look, fov)| {
            let mut mesh = globe(
                &Vec::from_iter((0..40).map(|ring| start + width * ring as f32 / 40.0)),
                around,
            );
            mesh.indices.reverse();
            // The nearest wall along `toward`, from a point that is inside any such room.
            let inside =
                mesh.positions.iter().sum::<Vec3>().as_dvec3() / mesh.positions.len() as f64;
            let reach = |corners: &[u32; 3]| {
                let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize].as_dvec3());
                let normal = (b - a).cross(c - a);
                Some((a - inside).dot(normal) / toward.dot(normal))
                    .filter(|distance| *distance > 0.0)
            };
            let wall =
                mesh.indices.as_chunks().0.iter().filter_map(reach).fold(f64::INFINITY, f64::min);
            let eye = inside + toward * wall * depth;
            let mut request = looking(SIZE, eye, eye + look);
            request.view.camera.projection = Projection::Perspective { fov };
            (mesh, request)
        },
    )
}

fn engine(raster: Raster, emulation: Emulation) -> RefCell<Engine> {
    RefCell::new(Engine::new(Options { raster: Some(raster), emulation, ..software(1) }).unwrap())
}

fn draw_on(engine: &RefCell<Engine>, scene: &Scene, request: &Request) -> RgbaImage {
    load(&mut engine.borrow_mut(), scene);
    engine.borrow_mut().render(request).unwrap()
}

#[test]
fn a_closed_mesh_covers_every_pixel_exactly_once() {
    let engines = [Raster::Compute, Raster::Mixed, Raster::Hardware]
        .map(|raster| (raster, engine(raster, Emulation::default())));
    // One half-transparent white layer gives this; a crack gives black, and two layers 225.
    let once = RgbaImage::from_pixel(SIZE.width, SIZE.height, image::Rgba([188, 188, 188, 255]));
    let check = |(mesh, request): (Mesh, Request)| {
        let scene = scene_of(mesh, unlit(Vec4::new(1.0, 1.0, 1.0, 0.5)));
        for (raster, engine) in &engines {
            prop_assert_eq!(
                differing(&draw_on(engine, &scene, &request), &once, 1),
                0,
                "{:?} {:?}",
                raster,
                request.view
            );
        }
        Ok(())
    };
    TestRunner::new(seeded(48))
        .run(&room_and_view().no_shrink(), check)
        .unwrap_or_else(|error| panic!("{:.600}", error.to_string()));
}

/// Triangles of all sizes and many colours that cut through each other, some behind the eye.
fn soup() -> impl Strategy<Value = Scene> {
    let triangle = (
        direction(),
        0.0..3.0f64,
        [direction(), direction(), direction()],
        -2.5..0.8f64,
        any::<[u8; 3]>(),
    );
    (prop::collection::vec(triangle, 300), any::<bool>(), any::<bool>()).prop_map(
        |(triangles, double_sided, mirrored)| {
            let mut mesh = Mesh { indices: (0..900).collect(), ..Mesh::default() };
            for (toward, distance, corners, scale, [red, green, blue]) in triangles {
                mesh.positions.extend(
                    corners
                        .map(|corner| (toward * distance + corner * 10f64.powf(scale)).as_vec3()),
                );
                mesh.colors.extend([[red, green, blue, 255]; 3]);
            }
            let mut scene = scene_of(mesh, Material { double_sided, ..unlit(Vec4::ONE) });
            let scale = DVec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
            scene.nodes[0].transform =
                Transform::Parts { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale };
            scene
        },
    )
}

#[test]
fn both_rasterisers_and_both_widths_of_atomic_agree() {
    let narrow = Emulation { without_64_bit_atomics: true, ..Emulation::default() };
    let engines = [Raster::Compute, Raster::Hardware]
        .map(|raster| [Emulation::default(), narrow].map(|emulation| engine(raster, emulation)));
    // Now and then one triangle fills the view.
    let varied = Cell::new(0);
    let check = |(scene, eye): (Scene, DVec3)| {
        let request = looking(SIZE, eye * 4.0, DVec3::ZERO);
        let [compute, hardware] = engines
            .each_ref()
            .map(|pair| pair.each_ref().map(|engine| draw_on(engine, &scene, &request)));
        varied.set(varied.get() + u32::from(shows_something(&compute[0])));
        prop_assert!(
            compute[0] == compute[1] && hardware[0] == hardware[1],
            "32-bit atomics differ"
        );
        let stray = differing(&compute[0], &hardware[0], 0);
        prop_assert!(stray as u64 * 1000 < SIZE.area(), "{} pixels differ", stray);
        Ok(())
    };
    TestRunner::new(seeded(24))
        .run(&(soup(), direction()).no_shrink(), check)
        .unwrap_or_else(|error| panic!("{:.600}", error.to_string()));
    assert!(varied.get() >= 20);
}

#[test]
fn edges_through_pixel_centres_follow_the_top_left_rule() {
    // Small and large squares whose sides pass exactly through pixel centres.
    for (half_side, raster) in
        [(2.5, Raster::Compute), (40.5, Raster::Compute), (2.5, Raster::Hardware)]
    {
        let mut request = looking(Size::new(128, 128), DVec3::Z, DVec3::ZERO);
        request.view.camera.projection = Projection::Orthographic { height: 128.0 };
        let scene = scene_of(quad(Vec3::X * half_side, Vec3::Y * half_side), unlit(Vec4::ONE));
        let covered = (63.5 - half_side) as u32..(63.5 + half_side) as u32;
        let white = |x, y| 255 * u8::from(covered.contains(&x) && covered.contains(&y));
        let expected = RgbaImage::from_fn(128, 128, |x, y| {
            image::Rgba([white(x, y), white(x, y), white(x, y), 255])
        });
        assert!(
            draw_on(&engine(raster, Emulation::default()), &scene, &request) == expected,
            "{half_side} {raster:?}"
        );
    }
}

#[test]
fn more_clusters_than_one_row_of_a_dispatch_are_all_drawn() {
    const SIDE: u32 = 270;
    let mut scene = scene_of(
        Mesh {
            topology: Topology::Points,
            indices: vec![0],
            positions: vec![Vec3::ZERO],
            ..Mesh::default()
        },
        unlit(Vec4::ONE),
    );
    scene.instances.clear();
    for index in 0..SIDE * SIDE {
        let node = scene.add_node(
            None,
            Transform::at(DVec3::new((index % SIDE).into(), (index / SIDE).into(), 0.0)),
        );
        scene.add_instance(node, 0, 0);
    }
    let middle = DVec3::new(1.0, 1.0, 0.0) * f64::from(SIDE - 1) / 2.0;
    let mut request = looking(Size::new(SIDE, SIDE), middle + DVec3::Z, middle);
    request.view.camera.projection = Projection::Orthographic { height: SIDE.into() };
    request.settings.point_size = 1;
    assert!(draw(&scene, &request).iter().all(|&channel| channel == 255));
}

#[test]
fn a_small_detail_far_from_the_origin_is_as_sharp_as_one_on_it() {
    let picture = |at: DVec3| {
        let mut scene = scene_of(ball(0.05), Material::default());
        add(&mut scene, ball(0.05), Material::default(), at + DVec3::X * 0.03);
        draw(
            &Scene { instances: scene.instances[1..].to_vec(), ..scene },
            &looking(SIZE, at + DVec3::new(0.01, 0.07, 0.2), at),
        )
    };
    let near = picture(DVec3::ZERO);
    assert_shows_something(&near);
    assert!(differing(&near, &picture(DVec3::new(500_000.3, 5_000_000.7, 0.0)), 1) < 8);
}
