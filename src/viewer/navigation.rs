//! Turns drags and the wheel into camera moves.

use egui::{PointerButton, Sense, Ui};
use glam::{DQuat, DVec2};

use crate::view::{Camera, Projection, View};

/// Radians for a drag across the window's height.
const ORBIT_SPEED: f64 = 4.0;
const ZOOM_PER_POINT: f64 = 0.003;
/// Radians from straight up or down, where an orbit would flip.
const POLE_GAP: f64 = 0.01;
/// In degrees: from about ten metres to twice the world.
const MAP_HEIGHTS: [f64; 2] = [1e-4, 720.0];

/// The camera after this frame's input on the picture, if there was any.
pub(super) fn steer(ui: &mut Ui, view: &View, is_map: bool) -> Option<Camera> {
    let response = ui.interact(ui.max_rect(), ui.id().with("picture"), Sense::drag());
    let in_pixels =
        |v: egui::Vec2| DVec2::new(v.x.into(), v.y.into()) * f64::from(ui.pixels_per_point());
    let (shift, scroll) = ui.input(|input| (input.modifiers.shift, input.smooth_scroll_delta.y));
    let drag = in_pixels(response.drag_delta());
    if drag != DVec2::ZERO {
        let orbits = response.dragged_by(PointerButton::Primary) && !shift && !is_map;
        return Some(if orbits { orbit(view, drag) } else { pan(view, drag) });
    }
    let cursor = response.hover_pos().filter(|_| scroll != 0.0)?;
    let mut factor = (-f64::from(scroll) * ZOOM_PER_POINT).exp();
    if is_map {
        let [least, most] = MAP_HEIGHTS.map(|height| height / 2.0 / view.camera.half_height(1.0));
        factor = factor.clamp(least, most.max(1.0));
    }
    Some(zoom(view, in_pixels(cursor.to_vec2()), factor))
}

fn orbit(view: &View, drag: DVec2) -> Camera {
    let Camera { eye, target, up, .. } = view.camera;
    let turn = drag * ORBIT_SPEED / f64::from(view.size.height);
    let from_pole = (eye - target).angle_between(up);
    let tilt = (from_pole - turn.y).clamp(POLE_GAP, std::f64::consts::PI - POLE_GAP) - from_pole;
    let rotation = DQuat::from_axis_angle(up.normalize(), -turn.x)
        * DQuat::from_axis_angle(view.camera.world_from_view().x_axis, tilt);
    Camera { eye: target + rotation * (eye - target), ..view.camera }
}

/// Whatever lies as deep as the target follows the cursor.
fn pan(view: &View, drag: DVec2) -> Camera {
    let (projector, Camera { eye, target, .. }) = (view.projector(), view.camera);
    let (pixel, distance) = projector.project(target);
    let shift = target - projector.unproject(pixel + drag, distance);
    Camera { eye: eye + shift, target: target + shift, ..view.camera }
}

/// Scales the view about the point under the cursor.
fn zoom(view: &View, cursor: DVec2, factor: f64) -> Camera {
    let Camera { eye, target, up, projection } = view.camera;
    let distance = eye.distance(target);
    // Stops where doubles could no longer tell the eye from the target.
    let factor = factor.min(1e15 / distance).max(1e-12 * target.length().max(1e-6) / distance);
    let anchor = view.projector().unproject(cursor, distance);
    let moved = anchor.lerp(target, factor);
    match projection {
        Projection::Perspective { .. } => {
            Camera { eye: anchor.lerp(eye, factor), target: moved, up, projection }
        }
        Projection::Orthographic { height } => Camera {
            eye: eye + moved - target,
            target: moved,
            up,
            projection: Projection::Orthographic { height: height * factor },
        },
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use crate::view::Size;

    fn view(projection: Projection) -> View {
        let camera =
            Camera { eye: DVec3::new(1.0, 2.0, 5.0), target: DVec3::X, up: DVec3::Y, projection };
        View { size: Size::new(800, 600), camera, time: 0.0 }
    }

    #[test]
    fn the_point_under_the_cursor_follows_a_pan_and_stays_through_a_zoom() {
        for view in [Projection::default(), Projection::Orthographic { height: 3.0 }].map(view) {
            let (cursor, drag) = (DVec2::new(100.0, 450.0), DVec2::new(30.0, -20.0));
            let point =
                view.projector().unproject(cursor, view.camera.eye.distance(view.camera.target));
            let seen_at = |camera| View { camera, ..view }.projector().project(point).0;
            assert!(seen_at(pan(&view, drag)).abs_diff_eq(cursor + drag, 1e-9));
            assert!(seen_at(zoom(&view, cursor, 0.5)).abs_diff_eq(cursor, 1e-9));
        }
    }

    #[test]
    fn an_orbit_keeps_its_distance_and_stops_short_of_the_pole() {
        let view = view(Projection::default());
        let Camera { eye, target, up, .. } = orbit(&view, DVec2::new(50.0, 5000.0));
        assert!((eye.distance(target) - view.camera.eye.distance(target)).abs() < 1e-9);
        assert!(((eye - target).angle_between(up) - POLE_GAP).abs() < 1e-6);
    }
}
