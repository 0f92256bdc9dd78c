//! The promise: a split frame equals the one-GPU frame, byte for byte.

use std::{collections::HashSet, sync::Arc};

use glam::DVec3;
use image::RgbaImage;
use splitframe::{
    balance::{Mode, Strategy},
    render::{Background, PackedScene, Raster},
    scene::{Rig, Scene, demo},
    settings::Settings,
    split::{Engine, LinkKind, Options, Request, Script},
    testing::Emulation,
    view::Size,
};

use crate::{common::*, shapes};

/// Frames to draw, and what one GPU makes of them.
pub struct Reference {
    scene: Arc<PackedScene>,
    requests: Vec<Request>,
    images: Vec<RgbaImage>,
}

impl Reference {
    pub fn new(scene: Scene, requests: Vec<Request>, options: Options) -> Self {
        Self::of_packed(Arc::new(PackedScene::new(scene).unwrap()), requests, options)
    }

    pub fn of_packed(scene: Arc<PackedScene>, requests: Vec<Request>, options: Options) -> Self {
        let mut reference = Self { scene, requests, images: Vec::new() };
        let mut engine = reference.engine(options);
        reference.images =
            reference.requests.iter().map(|request| engine.render(request).unwrap()).collect();
        assert_shows_something(&reference.images[0]);
        reference
    }

    /// A demo along its own path, with its own settings and every default effect.
    pub fn of_demo(name: &str, count: Option<u64>, frames: &[(Size, f64)]) -> Self {
        let scene = demo::build(name, count).unwrap();
        let settings = Settings::default().with(&scene.settings);
        let script =
            Script { rig: Rig::of(&scene, 0.0), settings, background: Background::default() };
        Self::new(
            scene,
            frames.iter().map(|&(size, time)| script.request(size, time)).collect(),
            software(1),
        )
    }

    pub fn engine(&self, options: Options) -> Engine {
        let mut engine = Engine::new(options).unwrap();
        engine.load(self.scene.clone()).unwrap();
        engine
    }

    /// Returns how many different ways frames were cut, and how many GPUs took part. A frame that
    /// one GPU drew whole does not count as cut.
    pub fn check(&self, engine: &mut Engine) -> (usize, usize) {
        let what = format!(
            "{} x {} {}",
            engine.gpus().len(),
            engine.schedule().mode(),
            engine.schedule().strategy()
        );
        let (mut expected, mut splits, mut gpus) =
            (self.images.iter().enumerate(), HashSet::new(), HashSet::new());
        let check = |frame: splitframe::split::Frame| {
            let (index, image) = expected.next().unwrap();
            let regions = Vec::from_iter(frame.timing.regions.iter().map(|part| part.region));
            assert_eq!(
                differing(&frame.image.unwrap(), image, 0),
                0,
                "{what}, frame {index}: {regions:?}"
            );
            splits.extend((regions.len() > 1).then(|| format!("{regions:?}")));
            gpus.extend(frame.timing.regions.iter().map(|part| part.gpu));
            Ok(())
        };
        engine.stream(self.requests.iter().copied(), true, check).unwrap();
        assert!(expected.next().is_none() && engine.notices().is_empty(), "{:?}", engine.notices());
        (splits.len(), gpus.len())
    }
}

#[test]
fn statues_at_odd_sizes_over_both_links() {
    let moving = (0..8).map(|frame| (Size::new(161, 91), f64::from(frame) * 0.3));
    let odd = [Size::new(1, 1), Size::new(333, 7), Size::new(50, 2), Size::new(2, 50)]
        .map(|size| (size, 0.0));
    let reference = Reference::of_demo("statues", Some(40_000), &Vec::from_iter(moving.chain(odd)));
    for count in [2, 3, 8] {
        for link in [LinkKind::Host, LinkKind::Staged] {
            let mut engine = reference.engine(Options {
                link: Some(link),
                strategy: Strategy::Factor,
                ..software(count)
            });
            assert!(engine.gpus().iter().all(|gpu| gpu.link.kind == link));
            let (splits, gpus) = reference.check(&mut engine);
            assert!(splits > 5 && gpus == count, "the split did not move");
            engine.set_mode(Mode::Afr);
            assert_eq!(reference.check(&mut engine).1, count);
        }
    }
}

#[test]
fn the_hall_with_everything_on_for_every_balancer_and_mode() {
    // A balancer may rightly hold still for a few frames, so a change of size makes each one move.
    let (wide, narrow) = (Size::new(113, 67), Size::new(97, 75));
    let frames = [(wide, 0.0), (wide, 0.4), (wide, 0.8), (wide, 5.0), (narrow, 9.0)];
    let reference = Reference::of_demo("hall", None, &frames);
    for count in [2, 3, 8] {
        let mut engine = reference.engine(software(count));
        for (mode, strategy) in
            Mode::ALL.into_iter().flat_map(|mode| Strategy::ALL.map(|strategy| (mode, strategy)))
        {
            engine.set_mode(mode);
            engine.set_strategy(strategy);
            let (splits, gpus) = reference.check(&mut engine);
            let is_shared = match (mode, count) {
                (Mode::Single, _) => (splits, gpus) == (0, 1),
                (Mode::Afr, _) | (Mode::Hybrid, 2) => splits == 0 && gpus > 1,
                (Mode::Hybrid, _) => splits > 0 && gpus > 2,
                (Mode::Sfr, _) => splits > 1 && gpus == count,
            };
            assert!(is_shared, "{count} x {mode} {strategy}: {splits} splits on {gpus} GPUs");
        }
    }
}

/// The sampler scene under each setting that changes which passes run or how far they read.
fn sampler_frames() -> Vec<Request> {
    let base = Request {
        settings: Settings::default(),
        ..looking(Size::new(151, 97), DVec3::new(1.0, 1.0, 6.0), DVec3::ZERO)
    };
    let variants = [
        (Background::Environment, "ssao_radius=90 tile_size=13"),
        (Background::Transparent, "render_scale=0.6 point_size=9 line_width=5"),
        (Background::Transparent, "render_scale=2 ssao_samples=0 light_binning=off"),
        (Background::default(), "samples=3 render_scale=1.3"),
        (Background::default(), "antialias=off transparent_layers=2 lights=2"),
        (Background::Transparent, "grid=on axes=on edges=on render_scale=1.3"),
        (Background::default(), "debug_view=normals grid=on samples=2"),
        (Background::default(), "debug_view=clusters edges=on"),
        (Background::default(), "debug_view=overdraw"),
    ];
    let frame = |(index, (background, assignments)): (u32, (Background, &str))| {
        let assignments = Vec::from_iter(assignments.split(' ').map(|text| text.parse().unwrap()));
        let view = splitframe::view::View { time: 0.2 * f64::from(index), ..base.view };
        Request { view, background, settings: base.settings.with(&assignments) }
    };
    (0..).zip(variants).map(frame).collect()
}

#[test]
fn every_feature_with_every_rasteriser() {
    for raster in [Raster::Compute, Raster::Hardware, Raster::Mixed] {
        let options = |count| Options { raster: Some(raster), ..software(count) };
        let reference = Reference::new(shapes::sampler(), sampler_frames(), options(1));
        let mut engine = reference.engine(options(3));
        assert_eq!(reference.check(&mut engine).1, 3);
        engine.set_mode(Mode::Afr);
        assert_eq!(reference.check(&mut engine).1, 3);
    }
}

#[test]
fn other_kinds_of_gpu_give_the_same_bytes() {
    let plain = Emulation { without_descriptor_indexing: true, ..software(1).emulation };
    let reference = Reference::new(
        shapes::sampler(),
        sampler_frames(),
        Options { emulation: plain, ..software(1) },
    );
    // 32-bit atomics, a heap in several pages, and buffers so small that regions go in strips.
    let emulation = Emulation {
        without_64_bit_atomics: true,
        max_bank_bytes: Some(128 << 10),
        max_buffer_bytes: Some(48 << 10),
        ..plain
    };
    for emulation in [emulation, Emulation { as_hardware: true, ..plain }] {
        let (splits, gpus) =
            reference.check(&mut reference.engine(Options { emulation, ..software(2) }));
        assert!(splits > 0 && gpus == 2);
    }
}

#[test]
fn samples_drawn_in_batches_of_any_size_equal_those_drawn_one_by_one() {
    let mut scene = shapes::sampler();
    scene.merge(demo::build("pump", Some(500)).unwrap());
    scene.tracks = demo::build("tracks", Some(50)).unwrap().tracks;
    let mut request = sampler_frames()[0];
    (request.settings.samples, request.settings.lights) = (11, 3);
    let reference = Reference::new(scene, vec![request], software(1));
    // Small buffers hold fewer views at once.
    for max_buffer_bytes in [None, Some(600 << 10)] {
        let emulation = Emulation { as_hardware: true, max_buffer_bytes, ..software(1).emulation };
        reference.check(&mut reference.engine(Options { emulation, ..software(2) }));
    }
}

#[test]
fn samples_added_a_frame_at_a_time_equal_those_drawn_at_once() {
    let first = sampler_frames()[0];
    let with_samples =
        |samples| Request { settings: Settings { samples, ..first.settings }, ..first };
    let scene = shapes::sampler();
    let at_once = draw(&scene, &with_samples(5));
    for mode in [Mode::Sfr, Mode::Afr] {
        let mut engine = engine_with(Options { mode, ..software(3) }, &scene);
        let images = [1, 2, 3, 5].map(|samples| engine.render(&with_samples(samples)).unwrap());
        assert!(images[3] == at_once && images[2] != at_once, "{mode}");
    }
}
