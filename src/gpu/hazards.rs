//! Decides which commands need a barrier before them. Those that do not depend on each other share one.

use std::ops::Range;

use ash::vk;

/// Past this many, a barrier costs less than searching them does.
const MAX_ACCESSES: usize = 256;

#[derive(Clone)]
pub(super) struct Access {
    pub buffer: vk::Buffer,
    pub bytes: Range<u64>,
    pub is_write: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        let overlaps = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        self.buffer == other.buffer && overlaps && (self.is_write || other.is_write)
    }
}

/// What has been accessed since the last barrier. `None` stands for anything at all: an earlier
/// submission, or a command that uses images.
#[derive(Default)]
pub(super) struct Hazards(Option<Vec<Access>>);

impl Hazards {
    /// Notes a command's accesses, and says whether a barrier must come before it.
    pub fn note(&mut self, accesses: Vec<Access>) -> bool {
        let is_clear = |earlier: &&mut Vec<Access>| {
            earlier.len() < MAX_ACCESSES
                && !accesses.iter().any(|new| earlier.iter().any(|it| it.conflicts_with(new)))
        };
        match self.0.as_mut().filter(is_clear) {
            Some(earlier) => {
                earlier.extend(accesses);
                false
            }
            None => {
                self.0 = Some(accesses);
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ash::vk::Handle;

    use super::*;

    #[test]
    fn only_a_write_that_overlaps_another_access_needs_a_barrier() {
        let mut hazards = Hazards::default();
        for (buffer, bytes, is_write, needs_barrier) in [
            (1, 0..8, false, true),
            (1, 0..8, false, false),
            (2, 0..8, true, false),
            (2, 8..16, true, false),
            (1, 4..5, true, true),
            (2, 0..16, false, false),
            (1, 0..8, false, true),
        ] {
            let access = Access { buffer: vk::Buffer::from_raw(buffer), bytes, is_write };
            assert_eq!(hazards.note(vec![access]), needs_barrier);
        }
    }
}
