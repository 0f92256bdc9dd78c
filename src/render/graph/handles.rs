//! Typed names for what a graph holds. They mean nothing to any other graph.

use std::marker::PhantomData;

use crate::view::Rect;

#[derive(Clone, Copy)]
pub struct BufferHandle<T> {
    pub(super) index: usize,
    item: PhantomData<T>,
}

impl<T> BufferHandle<T> {
    pub(super) fn new(index: usize) -> Self {
        Self { index, item: PhantomData }
    }

    /// The same memory, for items of another type and the same size.
    pub fn reused_for<U>(self) -> BufferHandle<U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        BufferHandle::new(self.index)
    }
}

/// Pixels in the frame's format, row by row.
#[derive(Clone, Copy)]
pub struct ImageHandle {
    pub pixels: BufferHandle<u32>,
    pub rect: Rect,
}

impl ImageHandle {
    pub fn ltrb(self) -> [i32; 4] {
        ltrb(self.rect)
    }
}

/// A rectangle as shaders take it: left, top, right and bottom.
pub fn ltrb(rect: Rect) -> [i32; 4] {
    [rect.x, rect.y, rect.right(), rect.bottom()].map(|side| side as i32)
}

/// Items that shaders append, and that a later dispatch can run over. It starts empty.
#[derive(Clone, Copy)]
pub struct List<T> {
    pub items: BufferHandle<T>,
    pub counter: Counter,
}

/// A list's length, which is counted on the GPU.
#[derive(Clone, Copy)]
pub struct Counter {
    pub(super) index: usize,
    /// For each view.
    pub capacity: u32,
    /// The log2 of the number of items in one row of a dispatch over it.
    pub row_shift: u32,
}

/// A heap's buffers.
#[derive(Clone, Copy)]
pub struct BanksHandle {
    pub(super) first: usize,
    /// How many descriptors are bound: `MAX_BANKS` if there are several banks, or else one.
    pub(super) bound: usize,
    pub count: u32,
}

/// Stands for [`Graph::image_table`](super::Graph::image_table).
#[derive(Clone, Copy)]
pub struct ImageTableHandle;
