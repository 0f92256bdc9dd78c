//! Items under ids that are never used again.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, Result};

use crate::error::invalid;

/// Ids rise in the order that items were added, as their indices do in a `Scene`.
#[derive(Clone)]
pub struct Table<T> {
    /// What messages call an item.
    noun: &'static str,
    pub items: BTreeMap<usize, T>,
    next_id: usize,
}

impl<T> Table<T> {
    pub fn new(noun: &'static str) -> Self {
        Self { noun, items: BTreeMap::new(), next_id: 0 }
    }

    pub fn add(&mut self, item: T) -> usize {
        self.items.insert(self.next_id, item);
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn get(&self, id: usize) -> Result<&T> {
        self.items.get(&id).with_context(|| invalid!("there is no {} {id}", self.noun))
    }

    pub fn get_mut(&mut self, id: usize) -> Result<&mut T> {
        self.items.get_mut(&id).with_context(|| invalid!("there is no {} {id}", self.noun))
    }

    pub fn remove(&mut self, id: usize) -> Result<T> {
        self.items.remove(&id).with_context(|| invalid!("there is no {} {id}", self.noun))
    }
}

/// A number that no other call returns. It tells versions of something apart without holding them.
pub fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
