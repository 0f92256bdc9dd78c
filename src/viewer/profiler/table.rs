//! Each pass's median and 99th percentile on each GPU, and each GPU's memory.

use egui::{Align2, Area, Id, Painter, Pos2, Rect, ScrollArea, Sense, Stroke, Ui, pos2, vec2};

use super::{
    history::Record,
    style::{self, FAINT, PADDING, RULE, TEXT, figures},
    summary::{self, Percentiles, SPREAD_FRAMES, TimingSummary},
};
use crate::span::Activity;

const ROW_HEIGHT: f32 = 15.0;
const NAME_WIDTH: f32 = 92.0;
const CELL_WIDTH: f32 = 46.0;
const GUTTER: f32 = 10.0;

/// In the top right corner of `room`, and left of the `axes` if it still fits then. A `chosen`
/// frame gets a column of its own.
pub fn show(
    ui: &Ui,
    room: Rect,
    axes: f32,
    summary: &TimingSummary,
    chosen: Option<&Record>,
) -> Rect {
    let area = Area::new(Id::new("profiler table")).pivot(Align2::RIGHT_TOP).fade_in(false);
    let most = room.size() - vec2(2.0 * PADDING, 2.0 * PADDING);
    let width = NAME_WIDTH + summary.gpus.len() as f32 * gpu_columns(chosen).1;
    let shift = if width + axes <= most.x { axes } else { 0.0 };
    let shown = area.fixed_pos(room.right_top() - vec2(shift, 0.0)).show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            let scroll = ScrollArea::both().min_scrolled_width(most.x).min_scrolled_height(most.y);
            let scroll = scroll.max_width(most.x).max_height(most.y);
            scroll.show(ui, |ui| rows(ui, width, summary, chosen));
        });
    });
    shown.response.rect
}

/// Returns how many columns each GPU has, and their combined width.
fn gpu_columns(chosen: Option<&Record>) -> (usize, f32) {
    let cells = 2 + usize::from(chosen.is_some());
    (cells, GUTTER + cells as f32 * CELL_WIDTH)
}

fn rows(ui: &mut Ui, width: f32, summary: &TimingSummary, chosen: Option<&Record>) {
    let ran = |(index, _): &(usize, Activity)| {
        summary.gpus.iter().any(|gpu| gpu.spreads[*index].p99 > 0.0)
    };
    let rows: Vec<_> = summary::rows().enumerate().filter(ran).collect();
    let headings = ["median", "p99", "frame"];
    let (cells, gpu_width) = gpu_columns(chosen);
    let size = vec2(width, (rows.len() + 5) as f32 * ROW_HEIGHT);
    let (response, painter) = ui.allocate_painter(size, Sense::hover());
    let rect = response.rect;
    response.on_hover_text(format!("Over the last {SPREAD_FRAMES} frames"));

    let middle = |line: usize| rect.top() + (line as f32 + 0.5) * ROW_HEIGHT;
    let name = |line, indent, text: &str| {
        style::text(
            &painter,
            pos2(rect.left() + indent, middle(line)),
            Align2::LEFT_CENTER,
            text,
            FAINT,
        )
    };
    let corner = |line, gpu: usize, cell: usize| {
        let x = NAME_WIDTH + gpu as f32 * gpu_width + GUTTER + (cell + 1) as f32 * CELL_WIDTH;
        pos2(rect.left() + x, middle(line))
    };
    let rule = |line| {
        painter.hline(rect.x_range(), middle(line) - ROW_HEIGHT / 2.0, Stroke::new(1.0, RULE))
    };
    let put =
        |at: Pos2, text: &str, color| style::text(&painter, at, Align2::RIGHT_CENTER, text, color);
    let spread = |line, gpu, Percentiles { median, p99 }, own: Option<f64>| {
        let times = [median, p99].into_iter().chain(own).enumerate().filter(|_| p99 > 0.0);
        times.for_each(|(cell, ms)| {
            put(corner(line, gpu, cell), &figures(ms), [TEXT, FAINT, TEXT][cell]);
        });
    };

    name(1, 0.0, "ms");
    for (line, &(_, row)) in (2..).zip(&rows) {
        name(line, 13.0, if row == Activity::Draw { "all passes" } else { row.name() });
        if row == Activity::Draw {
            rule(line);
        } else {
            swatch(&painter, pos2(rect.left() + 4.0, middle(line)), row);
        }
    }
    let below = 2 + rows.len();
    for (position, gpu) in summary.gpus.iter().enumerate() {
        put(corner(0, position, cells - 1), &format!("GPU {position}"), style::gpu_color(position));
        for (cell, heading) in headings[..cells].iter().enumerate() {
            put(corner(1, position, cell), heading, FAINT);
        }
        let own = chosen.and_then(|record| Some((record, record.region_of(position)?)));
        for (line, &(index, row)) in (2..).zip(&rows) {
            spread(
                line,
                position,
                gpu.spreads[index],
                own.map(|(record, region)| summary::ms_of(row, record, region)),
            );
        }
        let memory = format!("{} MiB", figures(gpu.allocated_bytes as f64 / f64::from(1 << 20)));
        put(corner(below, position, cells - 1), &memory, TEXT);
    }
    for (line, text) in (below..).zip(["memory", "frame time", "latency"]) {
        name(line, 13.0, text);
    }
    for line in [2, below, below + 1] {
        rule(line);
    }
    spread(below + 1, 0, summary.frame, chosen.map(|record| record.frame_ms));
    spread(below + 2, 0, summary.latency, chosen.map(|record| record.timing.latency_ms()));
}

fn swatch(painter: &Painter, center: Pos2, activity: Activity) {
    painter.rect_filled(
        Rect::from_center_size(center, vec2(8.0, 8.0)),
        1.0,
        style::activity_color(activity),
    );
}
