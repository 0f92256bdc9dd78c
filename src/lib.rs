//! Draws one scene on every GPU in a machine.
//!
//! ```
//! use splitframe::{
//!     import,
//!     render::PackedScene,
//!     split::{Engine, Options, Script},
//!     view::Size,
//! };
//!
//! let scene = import::load_all(&["demo:statues".into()], Some(5000))?;
//! let script = Script::of(&scene);
//! let mut engine = Engine::new(Options::default())?;
//! engine.load(PackedScene::new(scene)?)?;
//! let image = engine.render(&script.request(Size::new(160, 90), 0.0))?;
//! assert_eq!(image.dimensions(), (160, 90));
//! # anyhow::Ok(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read files, or build a scene | [`import::load_all`], [`scene::Scene`] |
//! | choose GPUs and how they share frames | [`split::Options`] |
//! | draw one image, or many | [`split::Engine::render`], [`split::Engine::stream`] |
//! | draw posters, or linear light | [`split::Engine::stream_bands`] |
//! | add, move, recolour or remove things between frames | [`split::Engine::edit`] |
//! | show frames in your own window | [`split::Engine::attach_window`] |
//! | move targets between frames | [`split::Engine::symbols`] |
//! | tell errors apart | [`ErrorKind::of`] |
//! | split frames your own way | [`balance::Balancer`], [`split::Engine::set_balancer`] |
//!
//! The package's `examples/` are whole programs, and `docs/library.md` goes through them.

// Some of what the library keeps to itself serves only the viewer and the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod analyze;
mod bake;
pub mod balance;
#[cfg(feature = "cli")]
mod cli;
mod error;
#[cfg(feature = "viewer")]
mod flags;
pub mod gpu;
pub mod import;
mod layout;
#[cfg(feature = "viewer")]
pub mod profile;
pub mod render;
pub mod scene;
pub mod settings;
pub mod span;
pub mod split;
mod table;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
pub mod timing;
pub mod view;
#[cfg(feature = "viewer")]
pub mod viewer;

/// The crates whose types appear in this one's signatures.
pub use {anyhow, clap, glam, image, raw_window_handle};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use self::cli::main as run_command_line;
pub use self::error::{Error, ErrorKind};
