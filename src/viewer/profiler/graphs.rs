//! Graphs over the whole history: frame times, and the split with its balance.

use egui::{Align2, Color32, Mesh, Painter, Rect, Response, Sense, Stroke, Ui, Vec2, pos2, vec2};

use super::{
    history::{FrameHistory, Record},
    style::{self, ALARM, FAINT, NEUTRAL, TEXT, WELL, figures},
};
use crate::timing::median;

const NARROWEST_COLUMN: f32 = 2.0;
const FEWEST_COLUMNS: usize = 12;
/// The strip along the top that holds a graph's captions.
const CAPTION_HEIGHT: f32 = 15.0;
/// One long frame must not flatten the rest, so bars stop at this multiple of the median.
const TALLEST_BAR: f64 = 3.0;

/// Frames side by side. Where several share a column it shows the slowest, so no spike is lost.
struct FrameBars<'a> {
    columns: Vec<(Rect, Vec<&'a Record>)>,
    painter: Painter,
    response: Response,
}

impl<'a> FrameBars<'a> {
    fn new(ui: &mut Ui, history: &'a FrameHistory, size: Vec2) -> Self {
        let (response, painter) = ui.allocate_painter(size, Sense::click());
        let plot = response.rect.with_min_y(response.rect.top() + CAPTION_HEIGHT);
        painter.rect_filled(response.rect, 0.0, WELL);
        let records: Vec<_> = history.iter().collect();
        let each = records.len().div_ceil((size.x / NARROWEST_COLUMN).max(1.0) as usize).max(1);
        // Grouped by serial, so that a column keeps its frames as the graph scrolls.
        let groups: Vec<_> = records.chunk_by(|a, b| a.serial / each == b.serial / each).collect();
        let width = size.x / groups.len().max(FEWEST_COLUMNS) as f32;
        let column = |(age, group): (usize, &&[&'a Record])| {
            let right = plot.right() - age as f32 * width;
            (Rect::from_x_y_ranges(right - width..=right, plot.y_range()), group.to_vec())
        };
        Self { columns: groups.iter().rev().enumerate().map(column).collect(), painter, response }
    }

    fn captions(&self, left: &str, right: &str, right_color: Color32) {
        let strip = self.response.rect.shrink2(vec2(4.0, 1.0));
        style::text(&self.painter, strip.left_top(), Align2::LEFT_TOP, left, FAINT);
        style::text(&self.painter, strip.right_top(), Align2::RIGHT_TOP, right, right_color);
    }

    /// The serial of the frame that was clicked.
    fn clicked(self) -> Option<usize> {
        let pointer = self.response.hover_pos()?;
        let (_, group) =
            self.columns.iter().find(|(rect, _)| rect.x_range().contains(pointer.x))?;
        let Record { timing, frame_ms, serial, .. } = slowest(group);
        let hint = format!(
            "Frame {}: {} ms, balance {:.2}\nClick to inspect it",
            timing.frame,
            figures(*frame_ms),
            timing.balance()
        );
        self.response.on_hover_text_at_pointer(hint).clicked().then_some(*serial)
    }
}

fn slowest<'a>(group: &[&'a Record]) -> &'a Record {
    group.iter().fold(group[0], |a, &b| if b.frame_ms > a.frame_ms { b } else { a })
}

/// Returns the serial of a frame that was clicked.
pub fn frame_times(
    ui: &mut Ui,
    history: &FrameHistory,
    chosen: Option<usize>,
    size: Vec2,
) -> Option<usize> {
    let (graph, worst) = (FrameBars::new(ui, history, size), history.worst()?);
    let typical = median(graph.columns.iter().map(|(_, group)| slowest(group).frame_ms));
    let ceiling = worst.frame_ms.min(TALLEST_BAR * typical).max(f64::MIN_POSITIVE);
    let mut bars = Mesh::default();
    for (column, group) in &graph.columns {
        let holds = |serial| group.iter().any(|record| record.serial == serial);
        let color = match chosen {
            Some(serial) if holds(serial) => TEXT,
            _ if holds(worst.serial) => ALARM,
            _ => NEUTRAL,
        };
        let height = column.height() * (slowest(group).frame_ms / ceiling).min(1.0) as f32;
        let gap = if column.width() > 4.0 { 1.0 } else { 0.0 };
        let top_left = pos2(column.left() + gap, column.bottom() - height.max(1.0));
        bars.add_colored_rect(Rect::from_min_max(top_left, column.max), color);
    }
    graph.painter.add(bars);
    let title = format!("frame time, 0 to {} ms", figures(ceiling));
    graph.captions(&title, &format!("worst {} ms", figures(worst.frame_ms)), ALARM);
    graph.clicked()
}

/// Each GPU's share of the pixels, stacked, under a line for the balance.
pub fn split(ui: &mut Ui, history: &FrameHistory, size: Vec2) -> Option<usize> {
    let graph = FrameBars::new(ui, history, size);
    let (mut bands, mut line) = (Mesh::default(), Vec::new());
    for (column, group) in &graph.columns {
        let timing = &slowest(group).timing;
        let mut top = column.top();
        for region in &timing.regions {
            let bottom = top + column.height() * timing.share_of(region) as f32;
            let color = style::gpu_color(region.gpu).lerp_to_gamma(WELL, 0.45);
            bands.add_colored_rect(Rect::from_x_y_ranges(column.x_range(), top..=bottom), color);
            top = bottom;
        }
        line.push(column.lerp_inside(vec2(0.5, 1.0 - timing.balance() as f32)));
    }
    graph.painter.add(bands);
    graph.painter.line(line, Stroke::new(1.0, TEXT));
    graph.captions("share of pixels", "line: balance, 0 to 1", TEXT);
    graph.clicked()
}
