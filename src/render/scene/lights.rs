//! Places the lights that shine in a frame.

use glam::{DAffine3, DVec3};

use crate::{
    layout,
    scene::{Light, LightKind},
    view::Camera,
};

/// The range of a light that has none. Its square is still a float.
const ENDLESS: f32 = 1e18;

#[derive(Clone, Copy)]
pub struct PlacedLight {
    pub source: Light,
    /// `None` while it follows its node's animation.
    pub transform: Option<DAffine3>,
    pub is_hidden: bool,
}

/// What lights are placed relative to. It is near enough to the view that single precision will do,
/// however wide the scene is. It lies on a coarse grid, so that a moving camera seldom
/// makes the lights be placed again.
pub fn origin_for(camera: &Camera) -> DVec3 {
    let viewpoint = camera.viewpoint();
    let cell = (64.0 * viewpoint.distance(camera.target).max(1e-30)).log2().ceil().exp2();
    (viewpoint / cell).round() * cell
}

/// The records of lights at their places, relative to `origin`, and how many of the first reach
/// everywhere. `radius_scale` multiplies every range.
pub fn records(
    lights: &[(Light, DAffine3)],
    origin: DVec3,
    radius_scale: f32,
) -> (Vec<layout::Light>, u32) {
    let is_endless =
        |(light, _): &&(Light, _)| light.range.is_none() || light.kind == LightKind::Directional;
    let endless = lights.iter().filter(is_endless);
    let ordered = endless.clone().chain(lights.iter().filter(|light| !is_endless(light)));
    (
        ordered.map(|(light, placed)| record(light, placed, origin, radius_scale)).collect(),
        endless.count() as u32,
    )
}

fn record(light: &Light, placed: &DAffine3, origin: DVec3, radius_scale: f32) -> layout::Light {
    let range = light.range.map_or(ENDLESS, |range| (range * radius_scale).clamp(1e-12, ENDLESS));
    let (range, cone_scale, cone_offset) = match light.kind {
        LightKind::Directional => (0.0, 0.0, 1.0),
        LightKind::Point => (range, 0.0, 1.0),
        LightKind::Spot { inner, outer } => {
            let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-3);
            (range, scale, -outer.cos() * scale)
        }
    };
    layout::Light {
        position: (placed.translation - origin).as_vec3().into(),
        range,
        color: light.color.into(),
        cone_scale,
        direction: (-placed.matrix3.z_axis).normalize_or(DVec3::NEG_Z).as_vec3().into(),
        cone_offset,
    }
}
