//! Encodes files on every core while the GPUs draw the next.

use std::{
    path::{Path, PathBuf},
    thread,
};

use crate::view::Size;
use anyhow::Result;
use crossbeam::channel::{self, Receiver, Sender};

use super::{
    encode::{Encoding, FileFormat},
    rows::Unfinished,
};

/// Fewer files are encoded at once if their pixels would take more memory than this.
const MAX_BYTES_ENCODING: u64 = 1 << 30;

type Bands = Receiver<Vec<u8>>;

pub struct Writers {
    files: Sender<(PathBuf, Bands)>,
    /// The file that is being drawn, and the way to its writer.
    open: Option<(PathBuf, Sender<Vec<u8>>)>,
    failed: Receiver<anyhow::Error>,
}

impl Writers {
    /// Adds rows to `file`, waiting while every writer is busy. Fails once any file has.
    pub fn add(&mut self, file: &Path, band: Vec<u8>) -> Result<()> {
        if let Ok(error) = self.failed.try_recv() {
            return Err(error);
        }
        let bands = match self.open.take().filter(|(open, _)| open == file) {
            Some((_, bands)) => bands,
            None => {
                let (bands, incoming) = channel::bounded(0);
                self.files.send((file.to_owned(), incoming))?;
                bands
            }
        };
        // A writer hangs up early only when it fails.
        if bands.send(band).is_err() {
            return Err(self.failed.recv()?);
        }
        self.open = Some((file.to_owned(), bands));
        Ok(())
    }
}

/// Runs `produce`, which adds `frames` frames, and waits until all of them are written.
pub fn with_writers(
    format: FileFormat,
    size: Size,
    fps: f64,
    frames: u64,
    produce: impl FnOnce(&mut Writers) -> Result<()>,
) -> Result<()> {
    let frames_per_file = if format == FileFormat::Video { frames } else { 1 };
    let encoding =
        Encoding { format, size, fps, rows_per_file: frames_per_file * u64::from(size.height) };
    let cores = thread::available_parallelism().map_or(1, usize::from) as u64;
    let threads = (MAX_BYTES_ENCODING / format.pixels().bytes(size.area())).clamp(1, cores);
    let (files, queue) = channel::bounded::<(PathBuf, Bands)>(0);
    let (failures, failed) = channel::unbounded();
    let produced = thread::scope(|scope| {
        for _ in 0..threads.min(frames / frames_per_file) {
            scope.spawn(|| {
                for (file, bands) in &queue {
                    if let Err(error) = encoding.write(&file, bands.iter()) {
                        let _ = failures.send(error);
                    }
                }
            });
        }
        produce(&mut Writers { files, open: None, failed: failed.clone() })
    });
    // A file is unfinished only because drawing failed, and that error says why.
    failed.try_iter().find(|error| !error.is::<Unfinished>()).map_or(produced, Err)
}
