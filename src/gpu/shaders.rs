//! The SPIR-V that pipelines are built from.

use std::io::Cursor;

use anyhow::{Context, Result};

pub(super) const VARIANTS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Shaders {
    /// How many times they have been reloaded.
    pub edition: usize,
    /// Each one's file name and its SPIR-V, by variant.
    pub files: &'static [(&'static str, [&'static [u8]; VARIANTS])],
}

impl Shaders {
    pub const EMBEDDED: Self =
        Self { edition: 0, files: include!(concat!(env!("OUT_DIR"), "/shaders.rs")) };

    #[cfg(not(feature = "hot-reload"))]
    pub fn current() -> Self {
        Self::EMBEDDED
    }

    pub fn words(self, file: &str, variant: usize) -> Result<Vec<u32>> {
        let (_, variants) =
            self.files.iter().find(|(name, _)| *name == file).context("no such file")?;
        Ok(ash::util::read_spv(&mut Cursor::new(variants[variant]))?)
    }
}
