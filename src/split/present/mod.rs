//! What the primary does with finished regions: it composes them, and shows or reads back the frame.

mod compositor;
mod overlay;
mod painter;
mod presenter;
mod primary;

pub use self::overlay::{Overlay, OverlayMesh, OverlayVertex};
pub(super) use self::primary::Primary;
