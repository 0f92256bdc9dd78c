//! `demo:tracks`: traffic that circles in eddies all over a map of the world.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::scene::{
    Scene,
    tracks::{Compass, Source, Space, Symbol, Target, Targets, Tracks, map},
};

const COLUMNS: usize = 8;
const ROWS: usize = 4;
const SPACING: f64 = map::WORLD / COLUMNS as f64;
/// Each kind of traffic, and its speed in degrees a second.
const TRAFFIC: [(&str, f64); 8] = [
    ("cargo", 1.2),
    ("tanker", 1.0),
    ("passenger", 1.6),
    ("fishing", 0.7),
    ("aircraft", 5.0),
    ("helicopter", 2.5),
    ("vehicle", 1.8),
    ("truck", 1.4),
];

pub(super) fn build(count: usize) -> Scene {
    let mut tracks = Tracks::new(Space::Map, Targets::default());
    tracks.symbols = TRAFFIC.iter().filter_map(|(name, _)| Symbol::built_in(name)).collect();
    // Neighbours in the list are neighbours on the map, so a GPU can skip whole chunks.
    let targets = Targets::generate(count, |index| target(index, index * COLUMNS * ROWS / count));
    tracks.sources = vec![Source::Targets(targets)];
    tracks.into()
}

fn target(index: usize, eddy: usize) -> Target {
    let (column, row) = (eddy % COLUMNS, eddy / COLUMNS);
    let mut shape = fastrand::Rng::with_seed(eddy as u64);
    let cell = DVec2::new(column as f64 + (row % 2) as f64 / 2.0, row as f64);
    let center = (cell + 0.5 - DVec2::new(COLUMNS as f64, ROWS as f64) / 2.0) * SPACING;
    let (reach, sense) = (SPACING * (0.4 + 0.25 * shape.f64()), [1.0, -1.0][(column + row) % 2]);

    let mut random = fastrand::Rng::with_seed(!(index as u64));
    let (share, bearing) = (random.f64(), random.f64() * 360.0);
    let radius = reach * (0.08 + 0.92 * share.sqrt());
    // Each kind keeps mostly to a ring of its own.
    let ring = (share + 0.15 * random.f64()) * TRAFFIC.len() as f64;
    let kind = (ring as usize + eddy) % TRAFFIC.len();
    let speed = TRAFFIC[kind].1 * (0.8 + 0.4 * random.f64());
    Target {
        heading: (bearing + 90.0 * sense) as f32,
        speed: speed as f32,
        turn_rate: (sense * speed / (TAU * radius) * 360.0) as f32,
        kind: kind as u16,
        affiliation: 1 + if random.u8(..8) == 0 { random.u16(..4) } else { shape.u16(..4) },
        ..Target::at(center.extend(0.0) + Compass::MAP.towards(bearing) * radius)
    }
}
