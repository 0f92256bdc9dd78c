//! A scene in one GPU's memory, which follows the host's snapshots.

mod banks;
mod pages;
mod scene;
mod textures;
mod uploader;

pub use self::scene::{ResidentScene, SharedMemory};
