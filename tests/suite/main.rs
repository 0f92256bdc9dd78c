//! The tests that draw. All run under Vulkan and synchronisation validation, where any error
//! aborts. They make one program, so that they are linked once.

mod batch;
mod cli;
mod common;
mod corpus;
mod corpus_table;
mod culling;
mod depth;
mod desktop;
mod detail;
mod drop;
mod edit_model;
mod edits;
mod effects;
mod emulated;
mod faults;
mod formats;
mod framing;
mod full_disk;
mod golden;
mod identity;
mod invalid;
mod lighting;
mod linked;
mod machines;
mod materials;
mod particles;
mod profiling;
mod raster;
mod shapes;
mod textures;
mod too_large;
mod tracks;
mod window;
mod window_scene;
