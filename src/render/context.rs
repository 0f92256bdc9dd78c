//! What every pass is given.

use super::{FramePacket, Raster, graph::Graph, tuning::Tuning, view::Extents};
use crate::gpu::{Commands, Gpu};

pub struct Context<'a> {
    pub graph: Graph<'a>,
    /// For large uploads, which run before all that the graph holds.
    pub commands: &'a mut Commands,
    pub packet: &'a FramePacket,
    pub extents: &'a Extents,
    pub gpu: &'a Gpu,
    pub tuning: Tuning,
    pub raster: Raster,
}

impl Context<'_> {
    /// Declares work that runs once for the whole batch, and not once for each view.
    pub fn once<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> T {
        let views = std::mem::replace(&mut self.graph.views, 1);
        let declared = declare(self);
        self.graph.views = views;
        declared
    }
}
