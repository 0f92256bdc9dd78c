//! Ways to move a camera. Drags and the cursor are in pixels.

use glam::{DQuat, DVec2, DVec3};

use crate::view::{Camera, Projection, View};

/// A drag across the window's height orbits by this many radians.
const ORBIT_SPEED: f64 = 4.0;
/// Looking around turns at this fraction of the orbit's speed.
const LOOK_SHARE: f64 = 0.35;
/// The camera stays this many radians from straight up or down, where an orbit would flip.
const POLE_GAP: f64 = 0.01;

pub fn orbit(view: &View, drag: DVec2) -> Camera {
    let Camera { eye, target, up, .. } = view.camera;
    let turn = drag * ORBIT_SPEED / f64::from(view.size.height);
    let from_pole = (eye - target).angle_between(up);
    let tilt = (from_pole - turn.y).clamp(POLE_GAP, std::f64::consts::PI - POLE_GAP) - from_pole;
    let rotation = DQuat::from_axis_angle(up.normalize(), -turn.x)
        * DQuat::from_axis_angle(view.camera.world_from_view().x_axis, tilt);
    Camera { eye: target + rotation * (eye - target), ..view.camera }
}

/// Whatever lies as deep as the target follows the cursor.
pub fn pan(view: &View, drag: DVec2) -> Camera {
    let (projector, target) = (view.projector(), view.camera.target);
    let (pixel, distance) = projector.project(target);
    shifted(view.camera, target - projector.unproject(pixel + drag, distance))
}

/// Scales the view about the point under the cursor.
pub fn zoom(view: &View, cursor: DVec2, factor: f64) -> Camera {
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

/// Turns about the eye.
pub fn look_around(view: &View, drag: DVec2) -> Camera {
    let turned = orbit(view, drag * LOOK_SHARE);
    shifted(turned, view.camera.eye - turned.eye)
}

/// `step` is in the camera's own space.
pub fn fly(camera: Camera, step: DVec3) -> Camera {
    shifted(camera, camera.world_from_view() * step)
}

/// Slides sideways until `point` is in the middle, and makes it the target.
pub fn pivot_on(camera: Camera, point: DVec3) -> Camera {
    let back = camera.world_from_view().z_axis;
    Camera { eye: point + (camera.eye - point).project_onto(back), target: point, ..camera }
}

/// `side` is that of a scene that stands with +Y up.
pub fn look_from(camera: Camera, side: DVec3, up: DVec3) -> Camera {
    let back = DQuat::from_rotation_arc(DVec3::Y, up) * side;
    Camera { eye: camera.target + back * camera.eye.distance(camera.target), up, ..camera }
}

pub fn look_from_behind(camera: Camera) -> Camera {
    Camera { eye: 2.0 * camera.target - camera.eye, ..camera }
}

/// Whatever lies as deep as the target keeps its size.
pub fn orthographic(camera: Camera) -> Camera {
    let height = 2.0 * camera.half_height(camera.eye.distance(camera.target));
    Camera { projection: Projection::Orthographic { height }, ..camera }
}

/// Undoes [`orthographic`], with `lens` if that is a perspective one.
pub fn in_perspective(camera: Camera, lens: Projection) -> Camera {
    let Projection::Orthographic { height } = camera.projection else { return camera };
    let projection =
        if matches!(lens, Projection::Perspective { .. }) { lens } else { Projection::default() };
    let distance = height / 2.0 / Camera { projection, ..camera }.half_height(1.0);
    Camera { eye: camera.target + camera.world_from_view().z_axis * distance, projection, ..camera }
}

fn shifted(camera: Camera, shift: DVec3) -> Camera {
    Camera { eye: camera.eye + shift, target: camera.target + shift, ..camera }
}

#[cfg(test)]
mod tests {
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

    #[test]
    fn a_look_round_keeps_the_eye_and_a_change_of_projection_is_undone() {
        let view = view(Projection::Perspective { fov: 25.0 });
        let (before, turned) = (view.camera, look_around(&view, DVec2::new(90.0, 0.0)));
        assert!(turned.eye.abs_diff_eq(before.eye, 1e-9) && turned.target.x > before.target.x);
        let back = in_perspective(orthographic(before), before.projection);
        assert!(back.eye.abs_diff_eq(before.eye, 1e-9) && back.projection == before.projection);
    }
}
