//! Progress, errors and passing remarks, at the top of the window.

use std::time::{Duration, Instant};

use egui::{Align2, Area, Id, Label, Order, ProgressBar, Rect, RichText, Ui, pos2};

use crate::viewer::{
    messages::Messages,
    profiler::style::{self, ALARM, FAINT, PADDING, TEXT, WIDTH},
    session::Session,
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const MOST_WIDTH: f32 = 460.0;
const STAGES: [&str; 3] = ["Reading", "Preparing", "Uploading"];

/// Progress and errors show even without the panels.
pub fn show(ui: &Ui, room: Rect, session: &mut Session, has_panels: bool) {
    let progress = session.progress().map(|(name, stage)| (name.to_owned(), stage));
    let Messages { error, remark, loading_since } = &mut session.messages;
    *loading_since = progress.as_ref().map(|_| loading_since.unwrap_or_else(Instant::now));
    remark.take_if(|(_, until)| !has_panels || *until <= Instant::now());

    if let Some(((name, stage), since)) = progress.zip(*loading_since) {
        ui.ctx().request_repaint_after(PROGRESS_INTERVAL);
        banner(ui, "progress", room, |ui| {
            ui.set_width(ui.available_width().min(WIDTH));
            ui.add(Label::new(format!("{} {name}", STAGES[stage])).truncate());
            let done = (stage as f32 + 0.5) / STAGES.len() as f32;
            ui.add(ProgressBar::new(done).desired_height(5.0));
            let seconds = since.elapsed().as_secs_f32();
            ui.colored_label(
                FAINT,
                format!("Step {} of {}, {seconds:.1} s", stage + 1, STAGES.len()),
            );
        });
    } else if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        banner(ui, "drop", room, |ui| drop(ui.colored_label(TEXT, "Drop to open")));
    } else if let Some((text, until)) = remark {
        ui.ctx().request_repaint_after(until.saturating_duration_since(Instant::now()));
        banner(ui, "remark", room, |ui| drop(ui.colored_label(TEXT, &*text)));
    } else if let Some(text) = error.clone() {
        banner(ui, "error", room, |ui| {
            ui.label(RichText::new(text).color(ALARM));
            let is_dismissed = ui.button("Dismiss").on_hover_text("Escape").clicked();
            error.take_if(|_| is_dismissed);
        });
    } else if session.document.is_none() {
        banner(ui, "empty", room, |ui| {
            drop(ui.label("Drop a model or a folder here, or press Ctrl+O"))
        });
    }
}

/// Shows a banner as near the middle of the window as `room` allows.
fn banner(ui: &Ui, name: &str, room: Rect, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(Id::new(name)).order(Order::Foreground).pivot(Align2::CENTER_TOP);
    let area = area.fixed_pos(pos2(ui.max_rect().center().x, room.top())).constrain_to(room);
    area.fade_in(false).show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            ui.set_max_width((room.width() - 2.0 * PADDING).clamp(0.0, MOST_WIDTH));
            contents(ui);
        });
    });
}
