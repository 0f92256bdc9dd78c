//! Lights and transparency against references that take no short cuts.

use glam::{DVec3, Vec3, Vec4};
use image::{Rgba, RgbaImage};
use proptest::{prelude::*, test_runner::TestRunner};
use splitframe::{
    ErrorKind,
    render::{Background, Raster},
    scene::*,
    settings::{MAX_LIGHTS, Settings},
    split::{Engine, Options, Request, Script},
    testing::Emulation,
    view::{Projection, Size},
};

use crate::{common::*, shapes::*};

#[test]
fn binned_lights_match_a_loop_over_all() {
    let scene = demo::build("hall", None).unwrap();
    let script = Script {
        rig: Rig::of(&scene, 0.0),
        settings: Settings::default().with(&scene.settings),
        background: Background::default(),
    };
    let mut engine = engine_with(software(1), &scene);
    let mut flat = script.request(Size::new(120, 68), 3.0);
    flat.view.camera.projection = Projection::Orthographic { height: 8.0 };
    for request in [script.request(Size::new(120, 68), 0.0), flat] {
        let mut with = |settings| engine.render(&Request { settings, ..request }).unwrap();
        let looped = with(Settings { light_binning: false, ..request.settings });
        assert!(differing(&looped, &with(Settings { lights: 0, ..request.settings }), 8) > 1000);
        for tile_size in [8, 16, 21, 128] {
            assert_eq!(
                differing(&looped, &with(Settings { tile_size, ..request.settings }), 1),
                0,
                "{tile_size}"
            );
        }
    }
}

/// A software device ends an invocation's loops after 65,535 turns without a word.
#[test]
fn the_last_of_the_most_lights_in_one_tile_still_shines() {
    let mut scene = scene_of(quad(Vec3::X, Vec3::Y), Material::default());
    let node = scene.add_node(None, Transform::at(DVec3::Z));
    let light = |color| Light { node, kind: LightKind::Point, color, range: Some(10.0) };
    let mut request = looking(Size::new(8, 8), DVec3::Z * 2.0, DVec3::ZERO);
    request.settings = Settings {
        environment_intensity: 0.0,
        ssao_samples: 8,
        tile_size: 128,
        ..request.settings
    };
    scene.lights = vec![light(Vec3::ONE)];
    let alone = draw(&scene, &request);
    scene.lights.splice(0..0, std::iter::repeat_n(light(Vec3::ZERO), MAX_LIGHTS as usize - 1));
    assert!(alone[(4, 4)][0] > 100 && draw(&scene, &request) == alone);
}

const SIDE: u32 = 48;

/// A transparent pane that covers the frame, with a height of `offset + slope . (x, y)`.
#[derive(Clone, Copy, Debug)]
struct Pane {
    color: Vec4,
    offset: f32,
    slope: [f32; 2],
}

fn panes_scene(panes: &[Pane]) -> Scene {
    let mut scene = Scene::default();
    for pane in panes {
        let mesh = quad(Vec3::new(1.0, 0.0, pane.slope[0]), Vec3::new(0.0, 1.0, pane.slope[1]));
        add(&mut scene, mesh, unlit(pane.color), DVec3::Z * f64::from(pane.offset));
    }
    scene
}

fn panes_request() -> Request {
    let mut request = looking(Size::new(SIDE, SIDE), DVec3::Z * 5.0, DVec3::ZERO);
    request.view.camera.projection = Projection::Orthographic { height: 2.0 };
    request
}

/// Sorts each pixel's layers, and paints the nearest `layers` of them from the back.
fn painted(panes: &[Pane], layers: usize) -> RgbaImage {
    RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0);
        let height = |pane: &Pane| pane.offset + pane.slope[0] * x - pane.slope[1] * y;
        let mut sorted = panes.to_vec();
        sorted.sort_by(|a, b| height(b).total_cmp(&height(a)));
        let color = sorted
            .iter()
            .take(layers)
            .rev()
            .fold(Vec3::ZERO, |behind, pane| behind.lerp(pane.color.truncate(), pane.color.w));
        Rgba([srgb_byte(color.x), srgb_byte(color.y), srgb_byte(color.z), 255])
    })
}

#[test]
fn intersecting_panes_match_a_sorted_reference_in_any_order() {
    // Heights at pixel centres lie on a lattice, and each pane has its own offset from it, so no
    // two ever tie.
    let pane = ([0.0..1.0, 0.0..1.0, 0.0..1.0, 0.1..0.9f32], -100..100i16, [-8..8i8, -8..8i8]);
    let place = |(index, (color, offset, slope)): (u8, ([f32; 4], i16, [i8; 2]))| Pane {
        color: color.into(),
        offset: (f32::from(offset) + f32::from(index) / 12.0) / (8 * SIDE) as f32,
        slope: slope.map(|eighths| f32::from(eighths) / 8.0),
    };
    let shuffled = prop::collection::vec(pane, 2..12).prop_flat_map(move |panes| {
        let panes = Vec::from_iter((0..).zip(panes).map(place));
        (Just(panes.clone()), Just(panes).prop_shuffle())
    });
    for raster in [Raster::Compute, Raster::Hardware] {
        let engine = std::cell::RefCell::new(
            Engine::new(Options { raster: Some(raster), ..software(1) }).unwrap(),
        );
        let check = |(panes, shuffled): (Vec<Pane>, Vec<Pane>)| {
            for (order, layers) in [(&panes, 10_000), (&shuffled, 10_000), (&shuffled, 3)] {
                let mut request = panes_request();
                request.settings.transparent_layers = layers;
                load(&mut engine.borrow_mut(), &panes_scene(order));
                let image = engine.borrow_mut().render(&request).unwrap();
                prop_assert_eq!(
                    differing(&image, &painted(&panes, layers as usize), 1),
                    0,
                    "{:?}",
                    raster
                );
            }
            Ok(())
        };
        TestRunner::new(seeded(10)).run(&shuffled, check).unwrap();
    }
}

#[test]
fn a_pool_that_overflows_loses_no_fragment() {
    const LAYERS: u32 = 60;
    let pane = |index: u32| {
        let share = index as f32 / LAYERS as f32;
        Pane {
            color: Vec4::new(share, 1.0 - share, (index % 2) as f32, 0.04),
            offset: (index * 37 % LAYERS) as f32 / 100.0,
            slope: [0.0; 2],
        }
    };
    let panes = Vec::from_iter((0..LAYERS).map(pane));
    // First it must grow; then it cannot, and the frame goes in strips of a row or two.
    for max_buffer_bytes in [None, Some(128 << 10)] {
        let options = Options {
            emulation: Emulation { max_buffer_bytes, ..Emulation::default() },
            ..software(1)
        };
        let mut engine = engine_with(options, &panes_scene(&panes));
        engine.submit(&panes_request()).unwrap();
        let frame = engine.next_frame(true).unwrap();
        assert_eq!(
            frame.timing.regions[0].work.iter().map(|cell| cell.fragments).sum::<u32>(),
            LAYERS * SIDE * SIDE
        );
        assert_eq!(differing(&frame.image.unwrap(), &painted(&panes, usize::MAX), 1), 0);
    }
}

#[test]
fn a_deep_stack_matches_a_sorted_reference() {
    let (mut engine, mut random) = (Engine::new(software(1)).unwrap(), fastrand::Rng::with_seed(5));
    // Around the depths at which sorting takes more rounds.
    for count in [32, 33, 100, 1024, 1025] {
        let pane = |index: u16| Pane {
            color: Vec4::new(random.f32(), random.f32(), random.f32(), 0.3),
            offset: f32::from(index) * 1e-3,
            slope: [0.0; 2],
        };
        let mut panes = Vec::from_iter((0..count).map(pane));
        random.shuffle(&mut panes);
        // A wider, black pane, so that some pixels are done in the first round.
        let mut scene = panes_scene(&panes);
        add(&mut scene, quad(Vec3::X * 9.0, Vec3::Y * 9.0), unlit(Vec4::W * 0.5), DVec3::NEG_Z);
        load(&mut engine, &scene);
        let mut request = panes_request();
        request.view.size = Size::new(8, 4);
        let (image, expected) = (engine.render(&request).unwrap(), painted(&panes, usize::MAX));
        let expected = RgbaImage::from_fn(8, 4, |x, _| match x {
            2..6 => expected[(0, 0)],
            _ => Rgba([0, 0, 0, 255]),
        });
        assert_eq!(differing(&image, &expected, 1), 0, "{count}");
    }
}

#[test]
fn a_pile_of_fragments_is_exact_up_to_the_limit_and_refused_past_it() {
    let emulation = Emulation { max_buffer_bytes: Some(16 * 150_000), ..software(1).emulation };
    let mut engine = Engine::new(Options { emulation, ..software(2) }).unwrap();
    let mut request = panes_request();
    request.view.size = Size::new(3, 3);
    (request.settings.point_size, request.settings.transparent_layers) = (1, 1);
    let mut pile = |count: u32| {
        // Only the nearest point is white.
        let mesh = Mesh {
            topology: Topology::Points,
            indices: (0..count).collect(),
            positions: (0..count).map(|at| Vec3::NEG_Z * at as f32 * 1e-5).collect(),
            colors: (0..count)
                .map(|at| if at == 0 { [255; 4] } else { [255, 0, 0, 255] })
                .collect(),
            ..Mesh::default()
        };
        load(&mut engine, &scene_of(mesh, unlit(Vec4::new(1.0, 1.0, 1.0, 0.5))));
        engine.render(&request)
    };
    let error = pile(150_001).unwrap_err();
    assert_eq!(ErrorKind::of(&error), Some(ErrorKind::TooLarge));
    assert!(format!("{error:#}").contains("draw fewer layers"), "{error:#}");
    assert_eq!(pile(150_000).unwrap()[(1, 1)].0, [188, 188, 188, 255]);
    assert_eq!((engine.gpus().len(), engine.notices()), (2, &[][..]));
}

#[test]
fn a_row_with_more_fragments_than_a_buffer_holds_is_drawn_in_parts() {
    let pane = |index: u16| Pane {
        color: Vec4::new(f32::from(index % 2), 0.5, 0.2, 0.1),
        offset: f32::from(index) * 1e-3,
        slope: [0.0; 2],
    };
    let (scene, mut request) = (panes_scene(&Vec::from_iter((0..400).map(pane))), panes_request());
    (request.view.size, request.view.camera.projection) =
        (Size::new(64, 1), Projection::Orthographic { height: 0.02 });
    let whole = draw(&scene, &request);
    assert!(whole.pixels().all(|pixel| pixel[1] > 100));
    let emulation = Emulation { max_buffer_bytes: Some(16 * 400 * 10), ..software(1).emulation };
    assert!(
        engine_with(Options { emulation, ..software(2) }, &scene).render(&request).unwrap()
            == whole
    );
}
