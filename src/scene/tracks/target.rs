//! The record of one target.

use glam::{DQuat, DVec3};

/// One target. GPUs read these very bytes, so handing them over needs no conversion.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::NoUninit)]
pub struct Target {
    /// On a map, from [`map::position`](super::map::position). Not drawn unless finite.
    pub position: DVec3,
    /// Degrees clockwise from north. With [`Self::NO_HEADING`] the symbol stands upright.
    pub heading: f32,
    /// Units a second along the heading. The GPU moves the target on from `time`.
    pub speed: f32,
    /// Degrees a second, clockwise.
    pub turn_rate: f32,
    /// When the position and heading held, in the seconds of `View::time`.
    pub time: f32,
    /// An index into the symbols. Not drawn if there is no such symbol.
    pub kind: u16,
    /// An index into the affiliations. The first, or one past the last, keeps the symbol's colour.
    pub affiliation: u16,
    /// The symbol's side in pixels.
    pub size: u16,
    pub selected: bool,
    pub hidden: bool,
}

impl Target {
    pub const NO_HEADING: f32 = f32::NAN;

    /// A still target of the first kind, 16 pixels wide.
    pub const fn at(position: DVec3) -> Self {
        Self {
            position,
            heading: Self::NO_HEADING,
            speed: 0.0,
            turn_rate: 0.0,
            time: 0.0,
            kind: 0,
            affiliation: 0,
            size: 16,
            selected: false,
            hidden: false,
        }
    }

    /// Where its speed and turn have taken it by `time`.
    pub fn reckoned(self, time: f64, compass: Compass) -> Self {
        if !self.heading.is_finite() {
            return self;
        }
        let elapsed = time - f64::from(self.time);
        let half_turn = f64::from(self.turn_rate) * elapsed / 2.0;
        let angle = half_turn.to_radians();
        let chord_per_arc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
        let chord = compass.towards(f64::from(self.heading) + half_turn) * chord_per_arc;
        Self {
            position: self.position + chord * f64::from(self.speed) * elapsed,
            heading: (f64::from(self.heading) + 2.0 * half_turn).rem_euclid(360.0) as f32,
            time: time as f32,
            ..self
        }
    }
}

/// The directions that headings are measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compass {
    pub north: DVec3,
    pub east: DVec3,
}

impl Compass {
    pub const MAP: Self = Self { north: DVec3::Y, east: DVec3::X };

    /// North is -z where +y is up, and +y where +z is.
    pub fn about(up: DVec3) -> Self {
        let upright = DQuat::from_rotation_arc(DVec3::Y, up);
        Self { north: upright * DVec3::NEG_Z, east: upright * DVec3::X }
    }

    pub fn towards(self, heading: f64) -> DVec3 {
        let (sin, cos) = heading.to_radians().sin_cos();
        self.east * sin + self.north * cos
    }

    /// `None` for a step that is straight up or down, or no step at all.
    pub fn heading_of(self, step: DVec3) -> Option<f32> {
        let (east, north) = (step.dot(self.east), step.dot(self.north));
        (east.hypot(north) > 1e-9 * step.length()).then(|| east.atan2(north).to_degrees() as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_turn_is_a_circle() {
        let speed = std::f32::consts::FRAC_PI_2;
        let target = Target { heading: 0.0, speed, turn_rate: 90.0, ..Target::at(DVec3::ZERO) };
        for (time, x, y) in [(1.0, 1.0, 1.0), (2.0, 2.0, 0.0), (4.0, 0.0, 0.0)] {
            let moved = target.reckoned(time, Compass::MAP);
            assert!(moved.position.abs_diff_eq(DVec3::new(x, y, 0.0), 1e-6), "{moved:?}");
            assert_eq!(f64::from(moved.heading), time * 90.0 % 360.0);
        }
    }
}
