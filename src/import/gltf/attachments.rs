//! Cameras and punctual lights.

use std::f32::consts::FRAC_PI_2;

use anyhow::{Context, Result, bail};

use super::{
    json::{self, Document, Id},
    material::{bounded, brightness},
    tree::Tree,
};
use crate::{
    scene::{Light, LightKind, Scene, SceneCamera},
    view::Projection,
};

pub fn add_cameras_and_lights(document: &Document, tree: &Tree, scene: &mut Scene) -> Result<()> {
    for &id in &tree.shown {
        let (node, place) = (document.get(id)?, tree.place(id)?);
        let mut warn = |cause| scene.warnings.push(format!("ignored on {id}: {cause}"));
        let camera = node.camera.map(|id| camera(document, id, node, place));
        scene.cameras.extend(camera.and_then(|camera| camera.map_err(&mut warn).ok()));
        let light = node.extensions.punctual.light.map(|id| light(document, id, place));
        scene.lights.extend(light.and_then(|light| light.map_err(&mut warn).ok()));
    }
    Ok(())
}

fn camera(
    document: &Document,
    id: Id<json::Camera>,
    holder: &json::Node,
    node: usize,
) -> Result<SceneCamera> {
    let camera = document.get(id)?;
    let fov = camera.perspective.as_ref().map(|lens| lens.yfov.to_degrees());
    let height = camera.orthographic.as_ref().map(|lens| 2.0 * lens.ymag.abs());
    let projection = (fov.filter(|&fov| fov > 0.0 && fov < 180.0))
        .map(|fov| Projection::Perspective { fov })
        .or(height.filter(|h| h.is_normal()).map(|height| Projection::Orthographic { height }))
        .with_context(|| format!("{id} has no usable field of view"))?;
    let name = holder.name.as_ref().or(camera.name.as_ref());
    Ok(SceneCamera { name: name.cloned().unwrap_or_else(|| id.to_string()), node, projection })
}

fn light(document: &Document, id: Id<json::Light>, node: usize) -> Result<Light> {
    let light = document.get(id)?;
    let kind = match light.kind.as_str() {
        "point" => LightKind::Point,
        "directional" => LightKind::Directional,
        "spot" => {
            let outer = light.spot.outer_cone_angle.clamp(0.0, FRAC_PI_2);
            LightKind::Spot { inner: light.spot.inner_cone_angle.clamp(0.0, outer), outer }
        }
        other => bail!("{id} has the unknown type `{other}`"),
    };
    let color = brightness(light.color) * bounded(light.intensity).max(0.0);
    Ok(Light { node, kind, color, range: light.range.filter(|&range| range > 0.0).map(bounded) })
}
