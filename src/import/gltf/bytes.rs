//! The contents of a buffer, which stay in their file until they are needed.

use std::{borrow::Cow, ops::Range, path::Path};

use anyhow::Result;

use super::read_ahead::ReadAhead;
use crate::import::files;

pub enum Bytes {
    InMemory(Vec<u8>),
    InFile(ReadAhead, Range<usize>),
}

impl Bytes {
    pub fn open(path: &Path) -> Result<Self> {
        let file = files::open(path)?;
        let length = file.metadata()?.len() as usize;
        Ok(Self::InFile(ReadAhead::new(file, length), 0..length))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::InMemory(bytes) => bytes.len(),
            Self::InFile(_, range) => range.len(),
        }
    }

    /// Keeps only `part`, which must lie within these bytes.
    pub fn narrowed(self, part: Range<usize>) -> Self {
        match self {
            Self::InMemory(bytes) => Self::InMemory(bytes[part].to_vec()),
            Self::InFile(file, all) => {
                Self::InFile(file, all.start + part.start..all.start + part.end)
            }
        }
    }

    /// `part` must lie within these bytes.
    pub fn get(&self, part: Range<usize>) -> Result<Cow<'_, [u8]>> {
        if let Self::InMemory(bytes) = self {
            return Ok(bytes[part].into());
        }
        let mut bytes = vec![0; part.len()];
        self.copy_to(part.start, &mut bytes)?;
        Ok(bytes.into())
    }

    /// Fills `target` from `start` on. That many bytes must be there.
    pub fn copy_to(&self, start: usize, target: &mut [u8]) -> Result<()> {
        match self {
            Self::InMemory(bytes) => target.copy_from_slice(&bytes[start..][..target.len()]),
            Self::InFile(file, range) => file.read_at(range.start + start, target)?,
        }
        Ok(())
    }
}
