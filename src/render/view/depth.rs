//! The host's side of `shaders/view/depth.glsl`.

use glam::DVec4;

use crate::view::{Camera, Projection};

/// A perspective view's near plane, as a share of the distance to the target. Reversed
/// floating-point depth keeps its precision however near that is.
const NEAR_SHARE: f64 = 1e-12;

/// How one camera's distances become depths.
#[derive(Clone, Copy, Default)]
pub struct DepthRange {
    /// The near plane's distance from the viewpoint. An orthographic view's passes through the
    /// eye, and so may lie behind the viewpoint.
    pub near: f64,
    is_orthographic: bool,
}

impl DepthRange {
    pub fn of(camera: &Camera) -> Self {
        let is_orthographic = matches!(camera.projection, Projection::Orthographic { .. });
        let near = if is_orthographic {
            -camera.eye.distance(camera.viewpoint())
        } else {
            (NEAR_SHARE * camera.eye.distance(camera.target)).max(1e-24)
        };
        Self { near, is_orthographic }
    }

    /// The rows of the projection that give z and w.
    pub fn clip_rows(self, forward: glam::DVec3) -> [DVec4; 2] {
        let distance = forward.extend(0.0);
        if self.is_orthographic { [-distance, DVec4::W] } else { [DVec4::W * self.near, distance] }
    }

    /// How far in front of the eye a depth key lies; zero for that of an empty pixel.
    pub fn distance_from_eye(self, key: u32) -> f32 {
        const SIGN: u32 = 1 << 31;
        match key {
            0 => 0.0,
            _ if !self.is_orthographic => self.near as f32 / f32::from_bits(key),
            SIGN.. => -f32::from_bits(key ^ SIGN) - self.near as f32,
            _ => -f32::from_bits(!key) - self.near as f32,
        }
    }
}
