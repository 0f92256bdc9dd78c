//! A scene file's lights. One that moves hangs from an animated node.

use std::f64::consts::FRAC_PI_2;

use anyhow::{Context, Result, bail, ensure};
use glam::{DQuat, DVec3, Vec3};

use super::schema::{Kind, LightEntry, Orbit, Waypoint};
use crate::scene::{
    Animation, Channel, Interpolation, Light, LightKind, Property, Scene, Transform,
};

/// From a spot light's axis to the edge of its cone, in degrees.
const DEFAULT_OUTER_ANGLE: f64 = 45.0;

pub fn add(entry: &LightEntry, up: DVec3, scene: &mut Scene) -> Result<()> {
    let kind = kind(entry)?;
    let (mut parent, mut origin) = (None, DVec3::ZERO);
    if let Some(orbit) = &entry.orbit {
        origin = orbit.center.0;
        parent = Some(add_animated_node(scene, parent, origin, turning(orbit, up)?));
    }
    let mut position = entry.position.unwrap_or_default().0;
    if let Some(path) = &entry.path {
        ensure!(entry.position.is_none(), "give the light a `position` or a `path`, not both");
        position = path.first().context("the light's `path` is empty; add keys")?.position.0;
        parent = Some(add_animated_node(scene, parent, position - origin, following(path)?));
        origin = position;
    }
    let direction = match (entry.direction, entry.target) {
        (None, None) => -up,
        (Some(direction), None) => direction.0,
        (None, Some(target)) => target.0 - position,
        (Some(_), Some(_)) => bail!("give the light a `direction` or a `target`, not both"),
    };
    let direction = direction.try_normalize().context(
        "the light points nowhere; change its `direction`, or move its `target` away from it",
    )?;
    let (translation, rotation) =
        (position - origin, DQuat::from_rotation_arc(-DVec3::Z, direction));
    let node =
        scene.add_node(parent, Transform::Parts { translation, rotation, scale: DVec3::ONE });
    let intensity = entry.intensity.map_or(1.0, |intensity| intensity.0 as f32);
    let color = entry.color.map_or(Vec3::ONE, |color| color.0) * intensity;
    scene.lights.push(Light { node, kind, color, range: entry.range.map(|range| range.0 as f32) });
    Ok(())
}

/// A key that the kind would ignore is more likely a forgotten `kind` than meant, so is refused.
fn kind(entry: &LightEntry) -> Result<LightKind> {
    let has_cone = entry.inner_angle.is_some() || entry.outer_angle.is_some();
    let has_aim = entry.direction.is_some() || entry.target.is_some();
    Ok(match entry.kind {
        Kind::Point | Kind::Directional if has_cone => {
            bail!("only a spot light has angles; add `kind = \"spot\"`, or remove them")
        }
        Kind::Point if has_aim => {
            bail!("a point light cannot be aimed; make its `kind` \"spot\" or \"directional\"")
        }
        Kind::Directional if entry.range.is_some() => {
            bail!("a directional light has no `range`; remove it")
        }
        Kind::Point => LightKind::Point,
        Kind::Directional => LightKind::Directional,
        Kind::Spot => {
            let outer = entry.outer_angle.map_or(DEFAULT_OUTER_ANGLE, |angle| angle.0);
            let inner = entry.inner_angle.map_or(0.0, |angle| angle.0);
            ensure!(
                inner < outer && outer <= 90.0,
                "`inner_angle` ({inner}) must be below `outer_angle` ({outer}), which is at most 90"
            );
            LightKind::Spot { inner: inner.to_radians() as f32, outer: outer.to_radians() as f32 }
        }
    })
}

/// Linear keys for one property.
struct Motion {
    property: Property,
    times: Vec<f32>,
    values: Vec<f32>,
}

/// Quarter turns, between which rotation is interpolated along the exact circle.
fn turning(orbit: &Orbit, up: DVec3) -> Result<Motion> {
    let axis = orbit.axis.map_or(up, |axis| axis.0).try_normalize();
    let axis = axis.context("the orbit's `axis` is zero; give it a direction")?;
    let quarters = || (0..=4).map(f64::from);
    let rotation = |quarter| DQuat::from_axis_angle(axis, quarter * FRAC_PI_2).as_quat().to_array();
    Ok(Motion {
        property: Property::Rotation,
        times: quarters().map(|quarter| (orbit.period.0 * quarter / 4.0) as f32).collect(),
        values: quarters().flat_map(rotation).collect(),
    })
}

/// Offsets from the first key, which single precision holds wherever the path lies.
fn following(path: &[Waypoint]) -> Result<Motion> {
    let times: Vec<f32> = path.iter().map(|key| key.time.0 as f32).collect();
    ensure!(times.is_sorted_by(|a, b| a < b), "the times in the light's `path` must rise");
    let offset = |key: &Waypoint| (key.position.0 - path[0].position.0).as_vec3().to_array();
    Ok(Motion {
        property: Property::Translation,
        times,
        values: path.iter().flat_map(offset).collect(),
    })
}

/// Adds a node that makes `motion` from a resting place, and loops on its own.
fn add_animated_node(scene: &mut Scene, parent: Option<usize>, at: DVec3, motion: Motion) -> usize {
    let rest = scene.add_node(parent, Transform::at(at));
    let node = scene.add_node(Some(rest), Transform::default());
    let Motion { property, times, values } = motion;
    let channel = Channel { node, property, interpolation: Interpolation::Linear, times, values };
    scene.animations.push(Animation { channels: vec![channel] });
    node
}
