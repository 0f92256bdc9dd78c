//! Web Mercator, scaled so that x is the longitude in degrees and y runs from -180 to 180.

use glam::{DVec2, DVec3};

use crate::view::{Bounds, Camera, Projection};

/// The width and the height of the world.
pub const WORLD: f64 = 360.0;
/// A view of a lone target is this high: about two kilometres.
const LEAST_FRAMED: f64 = 0.02;
/// How much of the frame the targets may fill.
const FILL: f64 = 0.92;
/// Framing overlooks one position in this many on each side, since receivers do report nonsense.
const STRAYS: usize = 1000;

/// A place on the map. Latitudes beyond 85.05 degrees lie on its edge.
pub fn position(longitude: f64, latitude: f64) -> DVec3 {
    let y = latitude.to_radians().tan().asinh().to_degrees();
    DVec3::new(wrapped(longitude), y.clamp(-WORLD / 2.0, WORLD / 2.0), 0.0)
}

pub fn latitude_at(y: f64) -> f64 {
    y.to_radians().sinh().atan().to_degrees()
}

/// The same angle, from -180 up to 180 degrees.
pub fn wrapped(degrees: f64) -> f64 {
    degrees - WORLD * (degrees / WORLD + 0.5).floor()
}

/// Looks straight down on `center`, with north up.
pub fn camera(center: DVec2, height: f64) -> Camera {
    let projection = Projection::Orthographic { height };
    Camera { eye: center.extend(1.0), target: center.extend(0.0), up: DVec3::Y, projection }
}

/// Shows all of a box.
pub fn camera_over(area: Bounds, aspect: f64) -> Camera {
    let extent = area.max - area.min;
    camera(area.center().truncate(), (extent.y.max(extent.x / aspect) / FILL).max(LEAST_FRAMED))
}

/// The part of the map where the positions are. It runs on past x = 180 if that makes it smaller.
pub(super) fn area_of(positions: impl Iterator<Item = DVec3>) -> Bounds {
    let finite = positions.filter(|position| position.is_finite());
    let (mut xs, mut ys): (Vec<_>, Vec<_>) = finite.map(|at| (wrapped(at.x), at.y)).unzip();
    if xs.is_empty() {
        return Bounds { min: position(-180.0, -70.0), max: position(179.9, 70.0) };
    }
    xs.sort_by(f64::total_cmp);
    ys.sort_by(f64::total_cmp);
    // A narrow gap is no reason to cut the world anywhere but at the date line.
    let usual_gap = (xs[0] + WORLD - xs[xs.len() - 1]).max(WORLD / 12.0);
    let gaps = (1..xs.len()).map(|index| (xs[index] - xs[index - 1], index));
    if let Some((_, cut)) = gaps.filter(|gap| gap.0 > usual_gap).max_by(|a, b| a.0.total_cmp(&b.0))
    {
        xs[..cut].iter_mut().for_each(|x| *x += WORLD);
        xs.rotate_left(cut);
    }
    let strays = xs.len() / STRAYS;
    [strays, xs.len() - 1 - strays].map(|at| DVec3::new(xs[at], ys[at], 0.0)).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_epsg_3857() {
        let metres = position(-74.0, 45.0) * 6_378_137f64.to_radians();
        assert!(metres.abs_diff_eq(DVec3::new(-8_237_642.319, 5_621_521.486, 0.0), 1e-2));
        assert!((latitude_at(position(0.0, -33.3).y) + 33.3).abs() < 1e-12);
        assert_eq!(position(190.0, -90.0), DVec3::new(-170.0, -180.0, 0.0));
    }

    #[test]
    fn frames_the_short_way_across_the_date_line() {
        let area = area_of([178.0, -179.0, 179.5].into_iter().map(|x| position(x, 0.0)));
        assert_eq!((area.min.x, area.max.x), (178.0, 181.0));
    }
}
