//! Which version of each page a GPU holds, and so what it must upload to hold another.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use crate::{
    layout::{PAGE_TEXELS, Texel},
    render::scene::heap::{Pages, TablePage},
};

/// Two versions of a page are compared in blocks of this many texels.
const BLOCK: usize = 16;

/// Geometry is held weakly, so that the host can free it.
#[derive(Default)]
pub struct HeldPages {
    all_geometry: Weak<BTreeMap<u32, Arc<Vec<Texel>>>>,
    geometry: BTreeMap<u32, Weak<Vec<Texel>>>,
    tables: BTreeMap<u32, TablePage>,
}

impl HeldPages {
    /// What to write, and at which addresses, to hold `wanted`. The pages that those writes touch
    /// count as unknown until [`Self::confirm`], since the writes may yet fail.
    pub fn changes<'a>(&mut self, wanted: &'a Pages) -> Vec<(u32, &'a [Texel])> {
        let mut writes = Vec::new();
        if self.all_geometry.as_ptr() != Arc::as_ptr(&wanted.geometry) {
            let is_new = |(number, page): &(&u32, &Arc<_>)| {
                self.geometry.get(number).map(Weak::as_ptr) != Some(Arc::as_ptr(page))
            };
            writes.extend(
                wanted
                    .geometry
                    .iter()
                    .filter(is_new)
                    .map(|(number, page)| (number * PAGE_TEXELS, &page[..])),
            );
        }
        for (number, page) in &wanted.tables {
            let held = self.tables.get(number).filter(|held| held.epoch == page.epoch);
            if !held.is_some_and(|held| Arc::ptr_eq(&held.texels, &page.texels)) {
                add_differences(
                    &mut writes,
                    number * PAGE_TEXELS,
                    held.map_or(&[], |held| &held.texels),
                    &page.texels,
                );
            }
        }
        for number in writes.iter().map(|(address, _)| address / PAGE_TEXELS) {
            self.tables.remove(&number);
            if self.geometry.remove(&number).is_some() {
                self.all_geometry = Weak::new();
            }
        }
        writes
    }

    pub fn confirm(&mut self, pages: &Pages) {
        if self.all_geometry.as_ptr() != Arc::as_ptr(&pages.geometry) {
            self.all_geometry = Arc::downgrade(&pages.geometry);
            self.geometry = pages
                .geometry
                .iter()
                .map(|(&number, page)| (number, Arc::downgrade(page)))
                .collect();
        }
        self.tables = pages.tables.clone();
    }
}

/// Adds each run of blocks in which a page at `address` differs from its `old` self.
fn add_differences<'a>(
    writes: &mut Vec<(u32, &'a [Texel])>,
    address: u32,
    old: &[Texel],
    new: &'a [Texel],
) {
    let block = |start: usize| start..new.len().min(start + BLOCK);
    let changed = (0..new.len())
        .step_by(BLOCK)
        .filter(|&start| old.get(block(start)) != Some(&new[block(start)]));
    for run in Vec::from_iter(changed).chunk_by(|a, b| a + BLOCK == *b) {
        writes.push((address + run[0] as u32, &new[run[0]..block(run[run.len() - 1]).end]));
    }
}
