//! Typed names for what a graph holds. They mean nothing to any other graph.

use std::marker::PhantomData;

use crate::view::Rect;

#[derive(Clone, Copy)]
pub struct Buffer<T> {
    pub(super) index: usize,
    item: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub(super) fn new(index: usize) -> Self {
        Self { index, item: PhantomData }
    }

    /// The same memory, for items of another type and the same size.
    pub fn reused_for<U>(self) -> Buffer<U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Buffer::new(self.index)
    }
}

/// Pixels in the frame's format, row by row.
#[derive(Clone, Copy)]
pub struct Image {
    pub pixels: Buffer<u32>,
    pub rect: Rect,
}

impl Image {
    pub fn sides(self) -> [i32; 4] {
        sides(self.rect)
    }
}

/// A rectangle as shaders take it.
pub fn sides(rect: Rect) -> [i32; 4] {
    [rect.x, rect.y, rect.right(), rect.bottom()].map(|side| side as i32)
}

/// Items that shaders append, and that a later dispatch can run over. It starts empty.
#[derive(Clone, Copy)]
pub struct List<T> {
    pub items: Buffer<T>,
    pub counter: Counter,
}

/// A list's length, which is counted on the GPU.
#[derive(Clone, Copy)]
pub struct Counter {
    pub(super) index: usize,
    /// For each view.
    pub capacity: u32,
    /// Each row of a dispatch over it takes two to this power of items.
    pub row_shift: u32,
}

/// A heap's buffers.
#[derive(Clone, Copy)]
pub struct Banks {
    pub(super) first: usize,
    /// Shaders that take several banks bind the most that there can be.
    pub(super) bound: usize,
    pub count: u32,
}

/// Stands for [`Graph::image_table`](super::Graph::image_table).
#[derive(Clone, Copy)]
pub struct ImageTable;
