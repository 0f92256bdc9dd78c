//! A best-fit allocator of addresses, which can keep a range within one page.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use crate::layout::PAGE_TEXELS;

#[derive(Clone, Default)]
pub struct FreeList {
    /// Every address from here on is free.
    end: u32,
    /// The gaps below that, as (start, length) and again as (length, start).
    by_start: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl FreeList {
    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn allocate(&mut self, length: u32) -> Range<u32> {
        self.allocate_at(length, |start| start)
    }

    pub fn allocate_within_a_page(&mut self, length: u32) -> Range<u32> {
        let crosses = |start: u32| start % PAGE_TEXELS + length > PAGE_TEXELS;
        self.allocate_at(length, |start| {
            if crosses(start) { start.next_multiple_of(PAGE_TEXELS) } else { start }
        })
    }

    /// Any part of what was allocated can be freed.
    pub fn free(&mut self, Range { mut start, mut end }: Range<u32>) {
        if start == end {
            return;
        }
        if let Some((&before, _)) =
            self.by_start.range(..start).next_back().filter(|(at, length)| *at + *length == start)
        {
            start = self.take_gap(before).start;
        }
        end = self.take_gap(end).end;
        if end == self.end {
            self.end = start;
        } else {
            self.by_start.insert(start, end - start);
            self.by_length.insert((end - start, start));
        }
    }

    /// `place` gives the first address that will do, at or after the start of a gap.
    fn allocate_at(&mut self, length: u32, place: impl Fn(u32) -> u32) -> Range<u32> {
        if length == 0 {
            return 0..0;
        }
        let fitting = self
            .by_length
            .range((length, 0)..)
            .find(|&&(room, start)| place(start) + length <= start + room);
        let gap = match fitting {
            Some(&(_, start)) => self.take_gap(start),
            None => self.end..place(self.end) + length,
        };
        self.end = self.end.max(gap.end);
        let taken = place(gap.start)..place(gap.start) + length;
        self.free(gap.start..taken.start);
        self.free(taken.end..gap.end);
        taken
    }

    /// Removes the gap that begins at `start`. It is empty if there is none.
    fn take_gap(&mut self, start: u32) -> Range<u32> {
        let length = self.by_start.remove(&start).unwrap_or(0);
        self.by_length.remove(&(length, start));
        start..start + length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_all_memory_comes_back() {
        let (mut list, mut held, mut random) =
            (FreeList::default(), Vec::<Range<u32>>::new(), fastrand::Rng::with_seed(5));
        for _ in 0..3000 {
            let (length, is_paged) =
                (random.u32(1..=PAGE_TEXELS) >> random.u32(..8), random.bool());
            let new =
                if is_paged { list.allocate_within_a_page(length) } else { list.allocate(length) };
            assert!(
                new.len() == length as usize
                    && (!is_paged || new.start % PAGE_TEXELS + length <= PAGE_TEXELS)
            );
            assert!(held.iter().all(|old| old.end <= new.start || new.end <= old.start));
            held.push(new);
            if held.len() > 50 {
                list.free(held.swap_remove(random.usize(..50)));
            }
            assert!(list.end() < 40 * PAGE_TEXELS);
        }
        held.into_iter().for_each(|range| list.free(range));
        assert!(list.end() == 0 && list.by_start.is_empty() && list.by_length.is_empty());
    }
}
