//! Animations: which of them play, and their keyframes.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use super::{asset::Asset, instances::Morphing, json, tree::Tree};
use crate::scene::{Animation, Channel, Interpolation, Property, Scene};

/// Adds the animations that can play together. Clips such as "walk" and "run" drive the same
/// properties and are alternatives, so the first wins; clips for separate parts all play.
pub fn add_animations(asset: &Asset, tree: &Tree, morphing: &Morphing, scene: &mut Scene) {
    let mut driven = HashSet::new();
    for (index, clip) in asset.document.animations.iter().enumerate() {
        let targets = || clip.channels.iter().filter_map(|channel| target(&channel.target));
        if targets().any(|target| driven.contains(&target)) {
            tracing::info!("animation {index} is an alternative to an earlier one; not played");
            continue;
        }
        match read_clip(asset, tree, morphing, clip) {
            Ok(channels) if channels.is_empty() => {}
            Ok(channels) => {
                driven.extend(targets());
                scene.animations.push(Animation { channels });
            }
            Err(cause) => scene.warnings.push(format!("animation {index} is left out: {cause:#}")),
        }
    }
}

/// `None` for a target that only an extension could explain.
fn target(target: &json::Target) -> Option<(json::Id<json::Node>, Property)> {
    let property = match target.path.as_str() {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ => return None,
    };
    Some((target.node?, property))
}

fn read_clip(
    asset: &Asset,
    tree: &Tree,
    morphing: &Morphing,
    clip: &json::Animation,
) -> Result<Vec<Channel>> {
    let mut channels = Vec::new();
    for channel in &clip.channels {
        let Some((id, property)) = target(&channel.target) else { continue };
        let sampler = channel.sampler.0;
        let curve = clip.samplers.get(sampler);
        let curve = curve.with_context(|| format!("its sampler {sampler} does not exist"))?;
        let nodes = match property {
            Property::Weights => morphing.get(&id).map_or(&[][..], Vec::as_slice),
            _ => &[tree.place(id)?],
        };
        for &node in nodes {
            channels.push(read_curve(asset, curve, node, property)?);
        }
    }
    Ok(channels)
}

fn read_curve(
    asset: &Asset,
    curve: &json::Curve,
    node: usize,
    property: Property,
) -> Result<Channel> {
    let (interpolation, parts) = match curve.interpolation.as_deref() {
        None | Some("LINEAR") => (Interpolation::Linear, 1),
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        Some(other) => bail!("interpolation {other} does not exist"),
    };
    asset.reserve::<Channel>(1)?;
    let times: Vec<f32> = asset.floats(curve.input)?;
    let values = asset.table::<f32>(curve.output, None)?.numbers;
    ensure!(times.iter().chain(&values).all(|n| n.is_finite()), "a key is not a finite number");
    ensure!(!times.is_empty() && times.is_sorted(), "the times in {} do not rise", curve.input);
    let elements = times.len() * parts;
    let width = match property {
        Property::Translation | Property::Scale => 3,
        Property::Rotation => 4,
        Property::Weights => values.len() / elements,
    };
    ensure!(values.len() == elements * width, "{} does not match its times", curve.output);
    Ok(Channel { node, property, interpolation, times, values })
}
