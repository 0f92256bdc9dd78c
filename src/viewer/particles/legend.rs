//! The colours of a system's droplets, and the values that they stand for.

use egui::{Align2, FontId, Mesh, Rgba, Sense, Ui, pos2, vec2};

use crate::scene::particles::Look;

const BAR_HEIGHT: f32 = 10.0;
/// The overlay blends in sRGB and droplets in linear light, so the bar is cut finely.
const STRIPS: u32 = 32;

pub fn show(ui: &mut Ui, look: &Look) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover());
    let mut bar = Mesh::default();
    for strip in 0..=STRIPS {
        let share = strip as f32 / STRIPS as f32;
        let [red, green, blue] = look.color_at(share).into();
        for y in [rect.top(), rect.top() + BAR_HEIGHT] {
            let place = pos2(egui::lerp(rect.x_range(), share), y);
            bar.colored_vertex(place, Rgba::from_rgb(red, green, blue).into());
        }
    }
    (0..2 * STRIPS).for_each(|first| bar.add_triangle(first, first + 1, first + 2));
    ui.painter().add(bar);

    let [low, high] =
        look.range.map(|value| egui::emath::format_with_decimals_in_range(value.into(), 0..=2));
    for (corner, text) in [
        (Align2::LEFT_BOTTOM, low.as_str()),
        (Align2::CENTER_BOTTOM, look.quantity.label()),
        (Align2::RIGHT_BOTTOM, high.as_str()),
    ] {
        let (font, color) = (FontId::proportional(12.0), ui.visuals().text_color());
        ui.painter().text(corner.pos_in_rect(&rect), corner, text, font, color);
    }
}
