//! The parts of the window that no panel has taken yet. Each panel is placed in one, and shrinks it.

use egui::Rect;

use super::profiler::style::{GAP, PADDING, WIDTH};
use crate::render::AXES_SHARE;

/// The column's width includes the gap to whatever stands beside it.
pub const COLUMN_WIDTH: f32 = WIDTH + 2.0 * PADDING + GAP;

#[derive(Clone, Copy)]
pub(super) struct FreeSpace {
    /// The whole window, except for a gap along its edges.
    pub window: Rect,
    /// What is left of the column on the left.
    pub column: Rect,
    /// Where keys and messages go, from the top down.
    pub top: Rect,
    /// The side of the top right corner that the axes take, if they show.
    pub axes: f32,
}

impl FreeSpace {
    pub fn new(screen: Rect, has_column: bool, has_axes: bool) -> Self {
        let window = screen.shrink(GAP);
        let axes = if has_axes { AXES_SHARE as f32 * screen.size().min_elem() } else { 0.0 };
        let column = window.with_max_x(window.left() + COLUMN_WIDTH - GAP);
        let mut room = Self { window, column, top: window, axes };
        room.top = room.beside_column(has_column).with_max_x(window.right() - axes);
        room
    }

    /// The window, less the column if that is in the way and there is room to spare.
    pub fn beside_column(&self, is_in_the_way: bool) -> Rect {
        let is_beside = is_in_the_way && self.window.width() > 2.0 * COLUMN_WIDTH;
        self.window.with_min_x(self.window.left() + if is_beside { COLUMN_WIDTH } else { 0.0 })
    }

    pub fn take_from_column(&mut self, panel: Rect) {
        self.column.min.y = panel.bottom() + GAP;
    }

    /// Leaves what is to the left of the panel or, if that is narrower than the column, what is below.
    pub fn take_from_top(&mut self, panel: Rect) {
        if panel.left() - self.top.left() >= COLUMN_WIDTH {
            self.top.max.x = panel.left() - GAP;
        } else {
            self.top.min.y = panel.bottom() + GAP;
        }
    }
}
