//! The host's copy of the heap: one space of 16-byte texels that holds the scene, stored in pages.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use anyhow::{Result, ensure};
use bytemuck::Pod;
use rayon::prelude::*;

use super::{free_list::FreeList, table::unique_number};
use crate::{
    error::too_large,
    layout::{PAGE_TEXELS, TEXEL_BYTES, Texel, texels_of},
};

/// Eight banks of 2 GiB. Attributes are addressed by the word, so 32 bits reach no further.
const MAX_TEXELS: usize = 1 << 30;

/// Pages by their numbers. One that is missing or short holds nothing that shaders will read.
#[derive(Clone, Default)]
pub struct Pages {
    /// Full pages of meshlets, shared with their baked meshes and never written to.
    pub geometry: Arc<BTreeMap<u32, Arc<Vec<Texel>>>>,
    /// Pages of all else: instances, materials, nodes and small meshes.
    pub tables: BTreeMap<u32, TablePage>,
    allocated_end: u32,
}

impl Pages {
    /// The texels that a GPU must have room for.
    pub fn end(&self) -> u32 {
        let geometry = self.geometry.last_key_value().map(|(number, page)| (number, page.len()));
        let table = self.tables.last_key_value().map(|(number, page)| (number, page.texels.len()));
        let ends = geometry
            .into_iter()
            .chain(table)
            .map(|(number, length)| number * PAGE_TEXELS + length as u32);
        ends.fold(self.allocated_end, u32::max)
    }
}

#[derive(Clone)]
pub struct TablePage {
    pub texels: Arc<Vec<Texel>>,
    /// A GPU may compare two versions of the page, and upload only what differs, if this is the
    /// same in both. It changes whenever shaders start or stop writing to the page.
    pub epoch: u64,
}

#[derive(Clone)]
pub struct Heap {
    pub pages: Pages,
    space: FreeList,
}

/// Fails unless `count` more texels fit a heap that ends at `end`.
pub fn check_room(end: u32, count: usize) -> Result<()> {
    let texels = end as usize + count;
    let needed = indicatif::HumanBytes(texels as u64 * TEXEL_BYTES);
    ensure!(
        texels <= MAX_TEXELS,
        too_large!("the scene needs {needed} or more on each GPU, and the limit is 16 GiB")
    );
    Ok(())
}

impl Heap {
    /// Address 0 holds zeros, and means "none".
    pub fn new() -> Self {
        let mut heap = Self { pages: Pages::default(), space: FreeList::default() };
        heap.push(&[Texel::default()]);
        heap
    }

    /// Allocations cannot fail, so that no edit is left half done. This comes before large ones.
    pub fn check_room(&self, count: usize) -> Result<()> {
        check_room(self.space.end(), count)
    }

    pub fn allocate(&mut self, count: u32) -> Range<u32> {
        let range = self.space.allocate(count);
        self.pages.allocated_end = self.space.end();
        range
    }

    pub fn free(&mut self, range: Range<u32>) {
        let number = range.start / PAGE_TEXELS;
        if range.len() == PAGE_TEXELS as usize && self.pages.geometry.contains_key(&number) {
            Arc::make_mut(&mut self.pages.geometry).remove(&number);
        }
        self.space.free(range);
        // The heap shrinks again, so that removing what was too large for a GPU helps.
        let end = self.space.end();
        if std::mem::replace(&mut self.pages.allocated_end, end) > end {
            self.pages.tables.split_off(&end.div_ceil(PAGE_TEXELS));
        }
    }

    /// `items` must fill whole texels.
    pub fn push<T: Pod>(&mut self, items: &[T]) -> Range<u32> {
        let range = self.allocate(items.len() as u32 * texels_of::<T>());
        self.write(range.start, items);
        range
    }

    /// Takes in a page of a baked mesh. A full one is shared, and a short one copied beside others.
    pub fn push_meshlets(&mut self, texels: &Arc<Vec<Texel>>) -> Range<u32> {
        let is_full = texels.len() as u32 > PAGE_TEXELS / 8 * 7;
        let range = self.space.allocate_within_a_page(if is_full {
            PAGE_TEXELS
        } else {
            texels.len() as u32
        });
        self.pages.allocated_end = self.space.end();
        if is_full {
            self.pages.tables.remove(&(range.start / PAGE_TEXELS));
            Arc::make_mut(&mut self.pages.geometry)
                .insert(range.start / PAGE_TEXELS, texels.clone());
        } else {
            self.write(range.start, texels);
        }
        range
    }

    pub fn write<T: Pod>(&mut self, address: u32, items: &[T]) {
        let mut texels: &[Texel] = bytemuck::cast_slice(items);
        for part in by_page(address..address + texels.len() as u32) {
            let (page, offset) = (
                Arc::make_mut(&mut self.table_page(part.start).texels),
                (part.start % PAGE_TEXELS) as usize,
            );
            page.resize(page.len().max(offset + part.len()), Texel::default());
            page[offset..][..part.len()].copy_from_slice(&texels[..part.len()]);
            texels = &texels[part.len()..];
        }
    }

    /// Writes a long range on all cores. `texels` makes each part of it, given as offsets within it.
    pub fn generate(
        &mut self,
        range: Range<u32>,
        texels: impl Fn(Range<u32>) -> Vec<Texel> + Sync,
    ) {
        let parts = Vec::from_iter(by_page(range.clone()));
        let made: Vec<_> = parts
            .par_iter()
            .with_min_len(4)
            .map(|part| texels(part.start - range.start..part.end - range.start))
            .collect();
        parts.iter().zip(made).for_each(|(part, texels)| self.write(part.start, &texels));
    }

    /// Reads what was written, which cannot be meshlets.
    pub fn read<T: Pod>(&self, address: u32) -> T {
        let mut item = T::zeroed();
        for (at, texel) in
            (address..).zip(bytemuck::cast_slice_mut::<_, Texel>(std::slice::from_mut(&mut item)))
        {
            *texel = self.pages.tables[&(at / PAGE_TEXELS)].texels[(at % PAGE_TEXELS) as usize];
        }
        item
    }

    /// Says that shaders start or stop writing to a range, where a GPU's copy differs from the host's.
    pub fn note_shader_writes(&mut self, range: Range<u32>) {
        by_page(range).for_each(|part| self.table_page(part.start).epoch = unique_number());
    }

    fn table_page(&mut self, address: u32) -> &mut TablePage {
        let (Pages { geometry, tables, .. }, number) = (&mut self.pages, address / PAGE_TEXELS);
        tables.entry(number).or_insert_with(|| {
            if geometry.contains_key(&number) {
                Arc::make_mut(geometry).remove(&number);
            }
            TablePage { texels: Arc::default(), epoch: unique_number() }
        })
    }
}

/// Cuts a range of addresses where pages end.
fn by_page(range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let part = move |number: u32| {
        range.start.max(number * PAGE_TEXELS)..range.end.min((number + 1) * PAGE_TEXELS)
    };
    (range.start / PAGE_TEXELS..range.end.div_ceil(PAGE_TEXELS))
        .map(part)
        .filter(|part| !part.is_empty())
}
