//! Hands the bands that the GPUs draw to an encoder, one row at a time.

use anyhow::{Context, Result};

/// The drawing stopped before a file had all its rows.
#[derive(Debug)]
pub struct Unfinished;

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("its pixels were not all drawn")
    }
}

/// A file's pixels, taken a row at a time from bands of any height.
pub struct Rows<'a> {
    bands: &'a mut dyn Iterator<Item = Vec<u8>>,
    band: Vec<u8>,
    taken: usize,
    row_bytes: usize,
}

impl<'a> Rows<'a> {
    pub fn new(bands: &'a mut dyn Iterator<Item = Vec<u8>>, row_bytes: usize) -> Self {
        Self { bands, band: Vec::new(), taken: 0, row_bytes }
    }

    pub fn take(&mut self) -> Result<&[u8]> {
        if self.taken == self.band.len() {
            // The old band is freed before waiting for the next.
            (self.band, self.taken) = (Vec::new(), 0);
            self.band = self.bands.next().context(Unfinished)?;
        }
        self.taken += self.row_bytes;
        Ok(&self.band[self.taken - self.row_bytes..self.taken])
    }
}
