//! Turns drags, the wheel and held keys into camera moves.

use egui::{InputState, Key, PointerButton, Sense, Ui};
use glam::{DVec2, DVec3};

use super::{moves, playback::Playback};
use crate::{render::PackedScene, view::Size};

const ZOOM_PER_POINT: f64 = 0.003;
/// A map's visible height stays within these degrees: about ten metres to twice the world.
const MAP_HEIGHTS: [f64; 2] = [1e-4, 720.0];
/// Flying covers this many of the scene's radii each second, until the wheel changes it.
const FLYING_SPEED: f64 = 0.3;
const HURRY: f64 = 4.0;
/// Directions in the camera's own space.
const FLYING_KEYS: [(Key, DVec3); 6] = [
    (Key::W, DVec3::NEG_Z),
    (Key::S, DVec3::Z),
    (Key::A, DVec3::NEG_X),
    (Key::D, DVec3::X),
    (Key::PageUp, DVec3::Y),
    (Key::PageDown, DVec3::NEG_Y),
];

#[derive(Default)]
pub(super) struct Navigator {
    pub is_flying: bool,
    /// The natural logarithm of what the wheel has multiplied the flying speed by.
    throttle: f64,
    /// The pixel of a double click that has not been handled yet.
    pub double_click: Option<[u32; 2]>,
}

impl Navigator {
    pub fn steer(&mut self, ui: &Ui, size: Size, scene: &PackedScene, playback: &mut Playback) {
        let response = ui.interact(ui.max_rect(), ui.id().with("picture"), Sense::drag());
        let in_pixels =
            |v: egui::Vec2| DVec2::new(v.x.into(), v.y.into()) * f64::from(ui.pixels_per_point());
        let is_map = playback.shows_map();
        self.is_flying &= !is_map;

        let drag = in_pixels(response.drag_delta());
        if drag != DVec2::ZERO {
            let turns = response.dragged_by(PointerButton::Primary) && !is_map;
            let act = match turns && !ui.input(|input| input.modifiers.shift) {
                true if self.is_flying => moves::look_around,
                true => moves::orbit,
                false => moves::pan,
            };
            playback.steer(act(&playback.view(size), drag));
        }
        let heading = ui.input(heading);
        if self.is_flying && heading != DVec3::ZERO && !ui.ctx().text_edit_focused() {
            let speed = FLYING_SPEED * self.throttle.exp() * scene.subject().radius();
            playback.steer(moves::fly(playback.view(size).camera, heading * speed));
            ui.ctx().request_repaint();
        }

        let pointer = ui.input(|input| input.pointer.hover_pos());
        let Some(cursor) = pointer.filter(|_| response.contains_pointer()) else { return };
        let cursor = in_pixels(cursor.to_vec2());
        if !is_map && ui.input(|input| input.pointer.button_double_clicked(PointerButton::Primary))
        {
            self.double_click = Some(cursor.as_uvec2().into());
        }
        let notches = ui.input(|input| {
            f64::from(input.smooth_scroll_delta.y) * ZOOM_PER_POINT
                + f64::from(input.zoom_delta()).ln()
        });
        if self.is_flying {
            self.throttle = (self.throttle + notches).clamp(-12.0, 4.0);
        } else if notches != 0.0 {
            let (view, mut factor) = (playback.view(size), (-notches).exp());
            if is_map {
                let [least, most] =
                    MAP_HEIGHTS.map(|height| height / 2.0 / view.camera.half_height(1.0));
                factor = factor.clamp(least, most.max(1.0));
            }
            playback.steer(moves::zoom(&view, cursor, factor));
        }
    }
}

/// The direction that the keys ask for, times the seconds that they have had.
fn heading(input: &InputState) -> DVec3 {
    let held =
        FLYING_KEYS.iter().filter(|(key, _)| input.key_down(*key) || input.key_pressed(*key));
    let pace = if input.modifiers.shift { HURRY } else { 1.0 };
    held.map(|(_, direction)| direction).sum::<DVec3>()
        * pace
        * f64::from(input.stable_dt.min(0.25))
}
