//! What is drawn on the picture itself: split lines, each GPU's tint, and the heat map.

use egui::{Align2, Color32, Mesh, Rect, Stroke, StrokeKind, Ui, vec2};

use super::{
    history::Record,
    style::{self, GAP, TEXT, figures},
};
use crate::{timing::WorkGrid, viewer::free_space::FreeSpace};

const TINT_OPACITY: f32 = 0.28;
const HEAT_OPACITY: f32 = 0.7;
/// The colours run from cheap to costly, and grow steadily lighter.
const HEAT_RAMP: [Color32; 5] = [
    Color32::from_rgb(0x0b, 0x0a, 0x30),
    Color32::from_rgb(0x5c, 0x16, 0x78),
    Color32::from_rgb(0xbd, 0x38, 0x54),
    Color32::from_rgb(0xf7, 0x8c, 0x12),
    Color32::from_rgb(0xfc, 0xf6, 0xa0),
];

/// What the overlay can show besides its card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Extra {
    /// The timeline, the graphs and the table of passes
    Timeline,
    /// Where in the picture the time went
    Heat,
    /// Each GPU's region in its colour
    Tint,
}

pub fn show(ui: &Ui, room: &mut FreeSpace, record: &Record, extras: &[Extra]) {
    let (screen, size, painter) = (ui.max_rect(), record.timing.view.size, ui.painter());
    let scale = screen.size() / vec2(size.width as f32, size.height as f32);
    let corner = |x: u32, y: u32| screen.min + scale * vec2(x as f32, y as f32);
    if extras.contains(&Extra::Heat) {
        let (grid, mut cells) = (WorkGrid::over(size), Mesh::default());
        // A square that the frame's edge cuts is shown at the cost of a whole one.
        let squares = (0..).zip(&record.cell_costs).map(|(index, cost)| {
            let (x, y) = (index % grid.columns * grid.cell, index / grid.columns * grid.cell);
            let (right, bottom) = (size.width.min(x + grid.cell), size.height.min(y + grid.cell));
            let part = ((right - x) * (bottom - y)) as f32 / grid.cell.pow(2) as f32;
            (Rect::from_min_max(corner(x, y), corner(right, bottom)), cost / part)
        });
        let hottest = squares.clone().map(|(_, cost)| cost).fold(f32::MIN_POSITIVE, f32::max);
        for (square, cost) in squares.filter(|&(_, cost)| cost > 0.0) {
            cells.add_colored_rect(square, heat_color(cost / hottest).gamma_multiply(HEAT_OPACITY));
        }
        painter.add(cells);
        heat_key(ui, room, hottest, grid.cell);
    }
    for region in &record.timing.regions {
        let (pixels, color) = (region.region, style::gpu_color(region.gpu));
        let rect =
            Rect::from_min_max(corner(pixels.x, pixels.y), corner(pixels.right(), pixels.bottom()));
        if extras.contains(&Extra::Tint) {
            painter.rect_filled(rect, 0.0, color.gamma_multiply(TINT_OPACITY));
        }
        painter.rect_stroke(rect, 0.0, Stroke::new(1.0, color), StrokeKind::Inside);
        // The timeline covers the bottom of the window.
        let anchor = if extras.contains(&Extra::Timeline) {
            Align2::RIGHT_CENTER
        } else {
            Align2::RIGHT_BOTTOM
        };
        let at = anchor.pos_in_rect(&rect.shrink(4.0));
        style::tag(painter, at, anchor, &format!("GPU {}", region.gpu), color);
    }
}

/// `heat` runs from 0 to 1.
fn heat_color(heat: f32) -> Color32 {
    let along = heat * (HEAT_RAMP.len() - 1) as f32;
    let below = (along as usize).min(HEAT_RAMP.len() - 2);
    HEAT_RAMP[below].lerp_to_gamma(HEAT_RAMP[below + 1], along - below as f32)
}

fn heat_key(ui: &Ui, room: &mut FreeSpace, hottest_ms: f32, cell: u32) {
    const STEPS: u8 = 24;
    let caption =
        format!("0 to {} µs for each {cell} px square", figures(1e3 * f64::from(hottest_ms)));
    let at = room.top.center_top();
    let (tag, mut ramp) =
        (style::tag(ui.painter(), at, Align2::CENTER_TOP, &caption, TEXT), Mesh::default());
    let size = vec2(tag.width() / f32::from(STEPS), 6.0);
    for step in (0..STEPS).map(f32::from) {
        let rect = Rect::from_min_size(tag.left_bottom() + vec2(step * size.x, 0.0), size);
        ramp.add_colored_rect(rect, heat_color(step / f32::from(STEPS - 1)));
    }
    ui.painter().add(ramp);
    room.top.min.y = tag.bottom() + size.y + GAP;
}
