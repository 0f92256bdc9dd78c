//! Reading many small pieces of a file with few system calls and little memory.

use std::{
    fs::File,
    sync::{Mutex, PoisonError},
};

use anyhow::Result;

use crate::import::files;

const BLOCK_BYTES: usize = 1 << 16;
/// Copying a larger piece costs more than the system call that reads it.
const SMALL_BYTES: usize = 1 << 12;
/// Each thread remembers this many blocks, since a mesh's attributes may lie far apart.
const RECENT_BLOCKS: usize = 16;
/// A block is read whole once so many pieces of it were read singly, which cost about as much. So
/// pieces that are scattered at random never cost a block each.
const SINGLE_READS: u32 = 6;

pub struct ReadAhead {
    file: File,
    /// The length of the file when it was opened.
    length: usize,
    /// For each thread, its blocks, with the one last used at the front.
    recent: Vec<Mutex<Vec<Block>>>,
}

#[derive(Default)]
struct Block {
    start: usize,
    single_reads: u32,
    /// Empty until the block has been read whole.
    bytes: Vec<u8>,
}

impl ReadAhead {
    pub fn new(file: File, length: usize) -> Self {
        let recent = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { file, length, recent }
    }

    /// Fills `target` from `offset` on. That many bytes must have been there.
    pub fn read_at(&self, offset: usize, target: &mut [u8]) -> Result<()> {
        let (start, within) = (offset - offset % BLOCK_BYTES, offset % BLOCK_BYTES);
        if target.len() > SMALL_BYTES || within + target.len() > BLOCK_BYTES {
            return files::read_at(&self.file, offset, target);
        }
        let thread = rayon::current_thread_index().unwrap_or(0) % self.recent.len();
        let mut recent = self.recent[thread].lock().unwrap_or_else(PoisonError::into_inner);
        let block = bring_to_front(&mut recent, start);
        if block.single_reads < SINGLE_READS {
            block.single_reads += 1;
            return files::read_at(&self.file, offset, target);
        }
        if block.bytes.is_empty() {
            block.bytes.resize(BLOCK_BYTES.min(self.length - start), 0);
            files::read_at(&self.file, start, &mut block.bytes)
                .inspect_err(|_| block.bytes.clear())?;
        }
        target.copy_from_slice(&block.bytes[within..][..target.len()]);
        Ok(())
    }
}

/// The block at `start`. A new one takes over the memory of the one that was used longest ago.
fn bring_to_front(recent: &mut Vec<Block>, start: usize) -> &mut Block {
    let at = recent.iter().position(|block| block.start == start).unwrap_or_else(|| {
        recent.resize_with((recent.len() + 1).min(RECENT_BLOCKS), Block::default);
        let last = recent.len() - 1;
        (recent[last].start, recent[last].single_reads) = (start, 0);
        recent[last].bytes.clear();
        last
    });
    recent[..=at].rotate_right(1);
    &mut recent[0]
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn opened(length: usize) -> (ReadAhead, Vec<u8>) {
        let (mut file, mut bytes) = (tempfile::tempfile().unwrap(), vec![0; length]);
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        file.write_all(&bytes).unwrap();
        (ReadAhead::new(file, length), bytes)
    }

    #[test]
    fn pieces_are_right_in_any_order() {
        let (reader, bytes) = opened(20 * BLOCK_BYTES + 5000);
        let (mut rng, length) = (fastrand::Rng::with_seed(2), bytes.len());
        let scattered = Vec::from_iter((0..5000).map(|_| rng.usize(..=length)));
        let forwards = (0..length).step_by(420);
        for offset in forwards.clone().chain(forwards.rev()).chain(scattered) {
            let mut piece = vec![0; rng.usize(..5000).min(length - offset)];
            reader.read_at(offset, &mut piece).unwrap();
            assert!(bytes[offset..].starts_with(&piece), "at {offset}");
        }
    }

    #[test]
    fn a_busy_block_is_read_once_and_a_file_cut_short_is_an_error() {
        let (reader, _) = opened(2 * BLOCK_BYTES);
        let read = |offset: usize| reader.read_at(offset, &mut [0; 100]);
        (0..10).for_each(|at| read(100 * at).unwrap());
        reader.file.set_len(0).unwrap();
        assert!(read(50_000).is_ok());
        assert!((0..10).all(|at| read(BLOCK_BYTES + 100 * at).is_err()));
    }
}
