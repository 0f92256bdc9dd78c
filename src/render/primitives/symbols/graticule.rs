//! The meridians and parallels of a map, and their labels.

use glam::{DVec2, DVec3, IVec2};

use crate::{
    layout::{GLYPH_COLUMNS, GLYPH_ROWS, Glyph},
    scene::tracks::map,
    view::View,
};

/// The least gap between meridians, in pixels for each dot of a glyph.
const SPACING: f64 = 110.0;
/// Labels grow by a dot for each this many rows of the frame.
const ROWS_PER_DOT: u32 = 900;
/// Steps in degrees, below which they run 5, 2, 1 through each power of ten.
const COARSE_STEPS: [f64; 4] = [90.0, 45.0, 30.0, 15.0];
const FINEST_DECIMALS: i32 = 7;

const SOLID: [u8; 7] = [31; 7];
const GLYPHS: [(char, [u8; 7]); 16] = [
    ('0', [14, 17, 17, 17, 17, 17, 14]),
    ('1', [4, 12, 4, 4, 4, 4, 14]),
    ('2', [14, 17, 1, 2, 4, 8, 31]),
    ('3', [30, 1, 1, 14, 1, 1, 30]),
    ('4', [2, 6, 10, 18, 31, 2, 2]),
    ('5', [31, 16, 30, 1, 1, 17, 14]),
    ('6', [6, 8, 16, 30, 17, 17, 14]),
    ('7', [31, 1, 2, 2, 4, 4, 4]),
    ('8', [14, 17, 17, 14, 17, 17, 14]),
    ('9', [14, 17, 17, 15, 1, 2, 12]),
    ('.', [0, 0, 0, 0, 0, 0, 4]),
    ('°', [14, 10, 14, 0, 0, 0, 0]),
    ('N', [17, 25, 25, 21, 19, 19, 17]),
    ('S', [15, 16, 16, 14, 1, 1, 30]),
    ('E', [31, 16, 16, 30, 16, 16, 31]),
    ('W', [17, 17, 17, 21, 21, 27, 17]),
];

#[derive(Default)]
pub(super) struct Graticule {
    pub lines: Vec<Glyph>,
    pub labels: Vec<Glyph>,
}

impl Graticule {
    /// Empty unless the camera looks straight down with north up. Lines are `width` pixels wide.
    pub fn of(view: &View, width: i32) -> Self {
        let (mut graticule, eye) = (Self::default(), view.camera.eye);
        let pixels_per_degree = view.projector().pixels_per_unit(eye.z);
        let is_upright = view.camera.world_from_view().abs_diff_eq(glam::DMat3::IDENTITY, 1e-9);
        if !is_upright || eye.z <= 0.0 || !pixels_per_degree.is_normal() {
            return graticule;
        }
        let size = IVec2::new(view.size.width as i32, view.size.height as i32);
        let reach = size.as_dvec2() / 2.0 / pixels_per_degree;
        let pixel = |x, y| view.projector().project(DVec3::new(x, y, 0.0)).0.floor().as_ivec2();
        let edge = DVec2::splat(map::WORLD / 2.0);
        let low = (eye.truncate() - reach).max(edge.with_x(edge.x - eye.x) * -1.0);
        let high = (eye.truncate() + reach).min(edge.with_x(edge.x + eye.x));
        if low.cmpge(high).any() {
            return graticule;
        }
        let (start, end) = (pixel(low.x, high.y), pixel(high.x, low.y));
        let dot = (1 + view.size.height / ROWS_PER_DOT) as i32;
        let least_step = SPACING * f64::from(dot) / pixels_per_degree;
        let label_height = (GLYPH_ROWS as i32 + 3) * dot;

        for (x, label) in ticks(low.x, high.x, least_step, ['W', 'E']) {
            let x = pixel(x, 0.0).x;
            graticule.lines.push(mark(start.with_x(x), end.with_x(x + width), SOLID));
            graticule.write(&label, IVec2::new(x + 4 * dot, end.y - label_height), dot);
        }
        // Mercator stretches latitudes, so parallels need a finer step towards the poles.
        let [south, north] = [low.y, high.y].map(map::latitude_at);
        let stretch = 0f64.clamp(south, north).to_radians().cos();
        for (latitude, label) in ticks(south, north, least_step * stretch, ['S', 'N']) {
            let y = pixel(0.0, map::position(0.0, latitude).y).y;
            graticule.lines.push(mark(start.with_y(y), end.with_y(y + width), SOLID));
            if y < end.y - label_height {
                graticule.write(&label, IVec2::new(start.x + 4 * dot, y - label_height), dot);
            }
        }
        graticule
    }

    fn write(&mut self, text: &str, mut corner: IVec2, dot: i32) {
        let size = IVec2::new(GLYPH_COLUMNS as i32, GLYPH_ROWS as i32) * dot;
        for letter in text.chars() {
            let glyph = GLYPHS.iter().find(|(known, _)| *known == letter);
            self.labels.extend(glyph.map(|&(_, rows)| mark(corner, corner + size, rows)));
            corner.x += size.x + dot;
        }
    }
}

fn mark(start: IVec2, end: IVec2, [a, b, c, d, e, f, g]: [u8; 7]) -> Glyph {
    let rows = [[a, b, c, d], [e, f, g, 0]].map(u32::from_le_bytes);
    Glyph { rect: [start.x, start.y, end.x, end.y], rows, ..Glyph::default() }
}

/// Round angles from `low` to `high`, at least `least_step` apart where they can be, with labels.
fn ticks(
    low: f64,
    high: f64,
    least_step: f64,
    [negative, positive]: [char; 2],
) -> impl Iterator<Item = (f64, String)> {
    let fine = (0..=FINEST_DECIMALS)
        .flat_map(|decimals| [5.0, 2.0, 1.0].map(|digit| (digit / 10f64.powi(decimals), decimals)));
    let steps = COARSE_STEPS.into_iter().chain([10.0]).map(|step| (step, 0)).chain(fine);
    let finest = steps.take_while(|&(step, _)| step >= least_step).last();
    let (step, decimals) = finest.unwrap_or((COARSE_STEPS[0], 0));
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |count| {
        let (angle, decimals) = (count as f64 * step, decimals as usize);
        let shown = map::wrapped(angle);
        let mut label = format!("{:.decimals$}°", shown.abs());
        // The equator, the prime meridian and the date line lie on neither side.
        if (step / 2.0..180.0 - step / 2.0).contains(&shown.abs()) {
            label.push(if shown < 0.0 { negative } else { positive });
        }
        (angle, label)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_round_and_run_on_across_the_date_line() {
        let labels = |low, high, step| -> Vec<_> {
            ticks(low, high, step, ['W', 'E']).map(|(_, label)| label).collect()
        };
        assert_eq!(labels(168.0, 195.0, 8.0), ["170°E", "180°", "170°W"]);
        assert_eq!(labels(-0.003, 0.003, 0.0015), ["0.002°W", "0.000°", "0.002°E"]);
    }
}
