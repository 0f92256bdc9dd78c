//! Made-up frame times whose bottlenecks are known.

use std::fmt::Write;

use fastrand::Rng;

use super::Finding;

/// Each setting's name, greatest value and number of decimals. All start at zero.
const SETTINGS: [(&str, f64, usize); 12] = [
    ("lights", 300.0, 0),
    ("light_radius", 10.0, 3),
    ("ssao_samples", 64.0, 0),
    ("render_scale", 2.0, 3),
    ("transparent_layers", 25.0, 0),
    ("exposure", 4.0, 3),
    ("ssao_radius", 100.0, 1),
    ("tile_size", 128.0, 0),
    ("antialias", 1.0, 0),
    ("point_size", 32.0, 0),
    ("lod_error", 8.0, 2),
    ("line_width", 16.0, 0),
];

/// A box, as a setting with the fractions of its range that it lies between, in which the time is
/// `base_ms` plus up to `slope_ms` for each bottleneck.
pub struct Plant {
    bounds: Vec<(usize, f64, f64)>,
    bottlenecks: Vec<usize>,
    base_ms: f64,
    slope_ms: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Two regions that take about as long.
    Two,
    /// Two regions, with a step between them that dwarfs both bottlenecks.
    Step,
    /// Three regions bounded by two settings; one has two bottlenecks.
    Three,
    /// Four regions, each with a bottleneck of its own.
    Four,
}

impl Shape {
    pub const ALL: [Self; 4] = [Self::Two, Self::Step, Self::Three, Self::Four];

    /// Plants regions in the first six settings, with boundaries anywhere from 30% to 70%.
    pub fn plant(self, rng: &mut Rng) -> Vec<Plant> {
        let [a, b, c] = [(); 3].map(|()| 0.3 + 0.4 * rng.f64());
        let (few, many) = ((0, 0.0, a), (0, a, 1.0));
        let plant = |bounds: &[_], bottlenecks: &[_], base_ms, slope_ms| Plant {
            bounds: bounds.to_vec(),
            bottlenecks: bottlenecks.to_vec(),
            base_ms,
            slope_ms,
        };
        match self {
            Self::Two => vec![plant(&[few], &[2], 5.0, 8.0), plant(&[many], &[1], 5.0, 10.0)],
            Self::Step => vec![plant(&[few], &[2], 3.0, 5.0), plant(&[many], &[1], 20.0, 10.0)],
            Self::Three => vec![
                plant(&[few], &[2, 5], 3.0, 8.0),
                plant(&[many, (3, 0.0, b)], &[1], 6.0, 10.0),
                plant(&[many, (3, b, 1.0)], &[4], 9.0, 10.0),
            ],
            Self::Four => vec![
                plant(&[few, (3, 0.0, b)], &[2], 4.0, 10.0),
                plant(&[few, (3, b, 1.0)], &[5], 7.0, 10.0),
                plant(&[many, (3, 0.0, c)], &[1], 9.0, 10.0),
                plant(&[many, (3, c, 1.0)], &[4], 12.0, 10.0),
            ],
        }
    }
}

/// A CSV of random values for the first `settings`, and times with noise of up to a millisecond.
pub fn csv(plants: &[Plant], settings: usize, rows: usize, rng: &mut Rng) -> String {
    let settings = &SETTINGS[..settings];
    let mut text: String = settings.iter().flat_map(|(name, ..)| [name, ","]).collect();
    text += "frame_ms\n";
    for _ in 0..rows {
        let at: Vec<f64> = settings.iter().map(|_| rng.f64()).collect();
        for (&(_, most, decimals), fraction) in settings.iter().zip(&at) {
            write!(text, "{:.decimals$},", most * fraction).unwrap();
        }
        let holds = |plant: &&Plant| plant.bounds.iter().all(|&(i, a, b)| (a..b).contains(&at[i]));
        let time = plants.iter().find(holds).map_or(10.0, |plant| {
            plant.base_ms + plant.slope_ms * plant.bottlenecks.iter().map(|&i| at[i]).sum::<f64>()
        });
        writeln!(text, "{:.4}", time + rng.f64() - rng.f64()).unwrap();
    }
    text
}

/// Whether the regions are the planted ones, and no more.
pub fn are_found(plants: &[Plant], regions: &[Finding]) -> bool {
    let is_found = |plant: &Plant| regions.iter().any(|region| plant.matches(region));
    regions.len() == plants.len() && plants.iter().all(is_found)
}

impl Plant {
    /// Whether a region has exactly these bottlenecks, and every edge within 10% of the range.
    fn matches(&self, Finding { ranges, bottlenecks, .. }: &Finding) -> bool {
        let has_edges = SETTINGS.iter().enumerate().all(|(index, &(name, most, _))| {
            let planted = self.bounds.iter().find(|(setting, ..)| *setting == index);
            let (_, low, high) = planted.copied().unwrap_or((index, 0.0, 1.0));
            let found = ranges.get(name).copied().unwrap_or([0.0, most]);
            (found[0] / most - low).abs() <= 0.1 && (found[1] / most - high).abs() <= 0.1
        });
        let is_named = |&setting: &usize| bottlenecks.contains(&SETTINGS[setting].0);
        has_edges
            && bottlenecks.len() == self.bottlenecks.len()
            && self.bottlenecks.iter().all(is_named)
    }
}
