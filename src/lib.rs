//! Draws one scene on every GPU in a machine.

pub mod analyze;
pub mod balance;
pub mod gpu;
pub mod import;
pub mod profile;
pub mod render;
pub mod scene;
pub mod settings;
pub mod span;
pub mod split;
pub mod table;
pub mod timing;
pub mod view;
pub mod viewer;
