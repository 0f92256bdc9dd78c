//! Uploads in submissions of bounded size, which bounds the host memory that they take.

use std::time::Duration;

use anyhow::Result;

use crate::gpu::{Commands, Gpu, Purpose};

pub const UPLOAD_BYTES: usize = 8 << 20;

pub struct Uploader {
    commands: Commands,
    timeout: Option<Duration>,
}

impl Uploader {
    /// Has the GPU do all that `upload` records, and waits for it.
    pub fn run<T>(
        gpu: &Gpu,
        purpose: Purpose,
        timeout: Option<Duration>,
        upload: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut uploader = Self { commands: Commands::new(gpu, purpose)?, timeout };
        uploader.commands.begin()?;
        let made = upload(&mut uploader)?;
        uploader.commands.finish(timeout)?;
        Ok(made)
    }

    /// Commands that can take `bytes` more, which must be at most [`UPLOAD_BYTES`].
    pub fn with_room_for(&mut self, bytes: usize) -> Result<&mut Commands> {
        if self.commands.uploaded_bytes as usize + bytes > UPLOAD_BYTES {
            self.commands.finish(self.timeout)?;
            self.commands.begin()?;
        }
        Ok(&mut self.commands)
    }
}
