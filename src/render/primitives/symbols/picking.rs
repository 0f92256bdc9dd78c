//! Finds the targets at a pixel or in a box, by placing symbols as `symbols.glsl` does.

use glam::DVec2;
use rayon::prelude::*;

use super::layer::{SymbolLayer, SymbolSnapshot};
use crate::{
    layout::MAX_SYMBOL_SIDE,
    scene::tracks::{Space, map},
    settings::Settings,
    view::{Projector, View},
};

/// A target on screen.
struct Placed {
    index: usize,
    center: DVec2,
    distance: f64,
    /// A unit vector towards the nose.
    forward: DVec2,
}

impl SymbolLayer {
    /// The target whose symbol is on top at a position in pixels, or failing that the one whose
    /// centre is nearest, if that is within `slack` pixels. Meshes do not hide targets from this.
    pub fn pick(
        &self,
        view: &View,
        settings: &Settings,
        pixel: DVec2,
        slack: f64,
    ) -> Option<usize> {
        let snapshot = self.snapshot(view.time);
        let side = |placed: &Placed| {
            let size = f64::from(snapshot.targets[placed.index].size);
            (size * settings.symbol_scale).clamp(1.0, MAX_SYMBOL_SIDE.into())
        };
        let is_near = |placed: &Placed| placed.center.distance(pixel) <= side(placed).max(slack);
        let near: Vec<_> = snapshot.placed(view).filter(is_near).collect();
        let covers = |placed: &&Placed| {
            let offset = (pixel - placed.center) / side(placed);
            let place = DVec2::new(placed.forward.perp_dot(offset), -placed.forward.dot(offset));
            snapshot.packed.atlas.covers(snapshot.targets[placed.index].kind, side(placed), place)
        };
        let rank = |placed: &Placed| (snapshot.targets[placed.index].selected, placed.index);
        let on_top = near.iter().filter(covers).max_by(|a, b| {
            (b.distance as f32).total_cmp(&(a.distance as f32)).then(rank(a).cmp(&rank(b)))
        });
        let gap = |placed: &Placed| placed.center.distance(pixel);
        let within_slack = near.iter().filter(|placed| gap(placed) <= slack);
        on_top.or(within_slack.min_by(|a, b| gap(a).total_cmp(&gap(b)))).map(|placed| placed.index)
    }

    /// The targets that are shown, and whose centres lie in the box between two pixel positions.
    pub fn pick_box(&self, view: &View, corners: [DVec2; 2]) -> Vec<usize> {
        let (min, max) = (corners[0].min(corners[1]), corners[0].max(corners[1]));
        let is_inside = |placed: &Placed| placed.center.clamp(min, max) == placed.center;
        self.snapshot(view.time).placed(view).filter(is_inside).map(|placed| placed.index).collect()
    }
}

impl SymbolSnapshot {
    fn placed(&self, view: &View) -> impl ParallelIterator<Item = Placed> {
        let (projector, view) = (view.projector(), *view);
        let indices = self.targets.par_iter().enumerate();
        indices.filter_map(move |(index, _)| self.place(index, &view, &projector))
    }

    fn place(&self, index: usize, view: &View, projector: &Projector) -> Option<Placed> {
        let compass = self.packed.compass;
        let target = Some(&self.targets[index]).filter(|target| self.shows(target))?;
        let target = target.reckoned(view.time, compass);
        let (mut position, eye) = (target.position, view.camera.eye);
        if self.packed.tracks.space == Space::Map {
            position.x = eye.x + map::wrapped(position.x - eye.x);
        }
        let (center, distance) = projector.project(position);
        let step = compass.towards(target.heading.into()) / projector.pixels_per_unit(distance);
        let forward = (projector.project(position + step).0 - center).normalize_or(DVec2::NEG_Y);
        (distance > 0.0 && center.is_finite()).then_some(Placed {
            index,
            center,
            distance,
            forward,
        })
    }
}
