//! The overlay's colours and type. Panels are opaque: blending is slow on a software device.

use egui::{
    Align2, Color32, FontId, Frame, Painter, Pos2, Rect, Stroke, Ui, ecolor::HsvaGamma, vec2,
};

use crate::{span::Activity, timing::Pass};

pub const PANEL: Color32 = Color32::from_rgb(0x17, 0x19, 0x1e);
/// The background of a graph or a lane.
pub const WELL: Color32 = Color32::from_rgb(0x0e, 0x10, 0x13);
pub const RULE: Color32 = Color32::from_rgb(0x33, 0x37, 0x40);
pub const FAINT: Color32 = Color32::from_rgb(0x94, 0x9b, 0xa8);
pub const TEXT: Color32 = Color32::from_rgb(0xe4, 0xe7, 0xec);
pub const NEUTRAL: Color32 = Color32::from_rgb(0x6f, 0x83, 0xa0);
pub const ALARM: Color32 = Color32::from_rgb(0xff, 0x6b, 0x5e);
pub const FONT: FontId = FontId::proportional(11.5);
/// The space between a panel and the window's edge.
pub const GAP: f32 = 10.0;
pub const PADDING: f32 = 8.0;
/// The width of the contents of the panels on the left.
pub const WIDTH: f32 = 284.0;

/// These colours stay distinct under every common kind of colour blindness.
const GPU_COLORS: [Color32; 8] = [
    Color32::from_rgb(0x56, 0xb4, 0xe9),
    Color32::from_rgb(0xe6, 0x9f, 0x00),
    Color32::from_rgb(0x2e, 0xc4, 0x96),
    Color32::from_rgb(0xe0, 0x8a, 0xbb),
    Color32::from_rgb(0xf0, 0xe4, 0x42),
    Color32::from_rgb(0xa8, 0x9c, 0xff),
    Color32::from_rgb(0xff, 0x7a, 0x59),
    Color32::from_rgb(0xc8, 0xc8, 0xc8),
];

pub fn gpu_color(gpu: usize) -> Color32 {
    GPU_COLORS[gpu % GPU_COLORS.len()]
}

/// Passes on geometry run from green to blue, and those on pixels from violet to yellow.
pub fn activity_color(activity: Activity) -> Color32 {
    match activity {
        Activity::Pass(pass) => {
            let kin = || Pass::ALL.into_iter().filter(|p| p.is_geometry() == pass.is_geometry());
            let rank = kin().take_while(|&other| other != pass).count();
            let (first, range) = if pass.is_geometry() { (0.3, 0.32) } else { (0.72, 0.43) };
            let h = (first + range * rank as f32 / (kin().count() - 1) as f32).fract();
            HsvaGamma { h, s: 0.8, v: 0.88, a: 1.0 }.into()
        }
        Activity::Copy | Activity::Stage => Color32::from_rgb(0xd5, 0xd9, 0xe0),
        Activity::Compose | Activity::Assemble => Color32::from_rgb(0x9f, 0xc9, 0x8a),
        Activity::Paint | Activity::Present => Color32::from_rgb(0xb3, 0xa5, 0x8c),
        Activity::Discarded => ALARM,
        _ => Color32::from_rgb(0x93, 0xa6, 0xc2),
    }
}

/// Formats a value to three significant figures.
pub fn figures(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

pub fn text(painter: &Painter, at: Pos2, anchor: Align2, text: &str, color: Color32) -> Rect {
    painter.text(at, anchor, text, FONT, color)
}

/// Text on a patch of its own, to be read over anything.
pub fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: &str, color: Color32) -> Rect {
    let galley = painter.layout_no_wrap(text.to_owned(), FONT, color);
    let margin = vec2(4.0, 1.0);
    let rect = anchor.anchor_size(at, galley.size() + 2.0 * margin);
    painter.rect_filled(rect, 2.0, WELL);
    painter.galley(rect.min + margin, galley, color);
    rect
}

pub fn panel<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new().fill(PANEL).stroke(Stroke::new(1.0, RULE)).corner_radius(5.0);
    let shown = frame.inner_margin(PADDING - 1.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(6.0, 4.0);
        ui.style_mut().interaction.selectable_labels = false;
        contents(ui)
    });
    shown.inner
}
