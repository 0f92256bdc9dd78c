//! The compact card: the rate, each GPU's load, and what limits the frame.

use egui::{Align2, Area, FontId, Id, Pos2, Rect, RichText, Sense, Ui, Vec2, pos2, vec2};

use super::{
    Extra, Machine,
    history::FrameHistory,
    style::{self, FAINT, TEXT, WELL, WIDTH, figures},
    summary::{GpuSummary, TimingSummary},
};
use crate::{span::Activity, timing::Pass};

pub const GRAPH_SIZE: Vec2 = vec2(WIDTH, 44.0);
const ROW_HEIGHT: f32 = 13.0;

pub fn show(ui: &Ui, corner: Pos2, contents: impl FnOnce(&mut Ui)) -> Rect {
    let area = Area::new(Id::new("profiler card")).fixed_pos(corner).constrain(false);
    let shown = area.fade_in(false).show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            ui.set_width(WIDTH);
            contents(ui);
        });
    });
    shown.response.rect
}

pub fn headline(ui: &mut Ui, summary: &TimingSummary, history: &FrameHistory) {
    let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, 28.0), Sense::hover());
    let (painter, large) = (ui.painter(), FontId::proportional(22.0));
    let Some(latest) = history.latest() else {
        style::text(
            painter,
            rect.left_center(),
            Align2::LEFT_CENTER,
            "Drawing the first frame",
            TEXT,
        );
        return;
    };
    let rate = format!("{} fps", figures(1e3 / summary.frame_ms));
    painter.text(rect.left_center(), Align2::LEFT_CENTER, rate, large, TEXT);
    let times =
        format!("{} ms, latency {} ms", figures(summary.frame_ms), figures(summary.latency.median));
    style::text(painter, rect.right_top(), Align2::RIGHT_TOP, &times, TEXT);
    let split = format!("{}, balance {:.2}", latest.timing.view.size, summary.balance);
    style::text(painter, rect.right_bottom(), Align2::RIGHT_BOTTOM, &split, FAINT);
}

/// A bar of each GPU's passes, with its time and its share of the pixels.
pub fn gpus(ui: &mut Ui, summary: &TimingSummary, machine: &Machine) {
    let longest = summary.gpus.iter().map(GpuSummary::busy_ms).fold(f64::MIN_POSITIVE, f64::max);
    for (position, description) in machine.gpus.iter().enumerate() {
        let (row, response) = ui.allocate_exact_size(vec2(WIDTH, ROW_HEIGHT), Sense::hover());
        let (painter, color) = (ui.painter(), style::gpu_color(position));
        style::text(
            painter,
            row.left_center(),
            Align2::LEFT_CENTER,
            &format!("GPU {position}"),
            color,
        );
        let bar = Rect::from_min_max(row.min + vec2(44.0, 1.0), row.max - vec2(86.0, 1.0));
        painter.rect_filled(bar, 0.0, WELL);
        let Some(gpu) = summary.gpus.get(position).filter(|gpu| gpu.share > 0.0) else {
            style::text(painter, row.right_center(), Align2::RIGHT_CENTER, "idle", FAINT);
            response.on_hover_text(description);
            continue;
        };
        let passes = Pass::ALL.map(|pass| (Activity::Pass(pass), gpu.passes[pass]));
        let parts = passes.into_iter().chain([(Activity::Copy, gpu.copy_ms)]).filter(|p| p.1 > 0.0);
        let mut left = bar.left();
        for (activity, ms) in parts.clone() {
            let right = left + bar.width() * (ms / longest) as f32;
            let part = Rect::from_x_y_ranges(left..=right, bar.y_range());
            painter.rect_filled(part, 0.0, style::activity_color(activity));
            left = right;
        }
        let (time, at) =
            (format!("{} ms", figures(gpu.busy_ms())), pos2(row.right() - 36.0, row.center().y));
        style::text(painter, at, Align2::RIGHT_CENTER, &time, TEXT);
        let share = format!("{:.0}%", 100.0 * gpu.share);
        style::text(painter, row.right_center(), Align2::RIGHT_CENTER, &share, FAINT);
        response.on_hover_ui(|ui| {
            ui.label(description);
            for (activity, ms) in parts {
                let line = format!("{}  {} ms", activity.name(), figures(ms));
                ui.colored_label(style::activity_color(activity), line);
            }
        });
    }
}

/// Says what limits the frame, and why any GPU is idle or gone.
pub fn remarks(ui: &mut Ui, summary: &TimingSummary, machine: &Machine) {
    let (sentence, font) = (summary.verdict.as_ref(), FontId::proportional(12.5));
    let sentence = sentence.map(|verdict| verdict.sentence.clone()).unwrap_or_default();
    let galley = ui.painter().layout(sentence, font, TEXT, WIDTH);
    // The text is always two lines high, so that the switches below it hold still.
    let (_, rect) = ui.allocate_space(galley.size().max(vec2(WIDTH, 30.0)));
    ui.painter().galley(rect.min, galley, TEXT);
    let small = |text: &str, color| RichText::new(text).font(style::FONT).color(color);
    for reason in &machine.resting {
        ui.label(small(reason, FAINT));
    }
    for notice in &machine.notices {
        ui.label(small(notice, ui.visuals().warn_fg_color));
    }
    if machine.is_software {
        ui.label(small("Software devices: the CPU is drawing.", FAINT));
    }
}

/// Returns the view whose button was clicked.
pub fn extras(ui: &mut Ui, shown: &[Extra]) -> Option<Extra> {
    let buttons = [
        (Extra::Timeline, "Timeline", "Lanes, graphs and each pass's times (T)"),
        (Extra::Heat, "Heat map", "Where in the picture the time goes"),
        (Extra::Tint, "Tint by GPU", "Which GPU drew which pixels"),
    ];
    let mut clicked = None;
    ui.horizontal(|ui| {
        for (extra, name, hint) in buttons {
            let button = egui::Button::new(name).selected(shown.contains(&extra));
            if ui.add(button).on_hover_text(hint).clicked() {
                clicked = Some(extra);
            }
        }
    });
    clicked
}
