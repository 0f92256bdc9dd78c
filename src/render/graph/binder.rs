//! Collects what one dispatch is given, in the order that the build script numbered it.

use std::ops::Range;

use bytemuck::Pod;

use super::handles::{BanksHandle, BufferHandle, Counter, ImageTableHandle};
use crate::gpu::Specialization;

/// The build script implements this for each structure in [`shaders`](super::shaders).
pub trait Shader {
    const PROGRAM: usize;
    type Globals;

    fn bind(&self, globals: &Self::Globals, binder: &mut Binder);
}

/// Buffers and counters are named by their indices in the graph.
pub(super) enum Binding {
    Texels(Range<usize>),
    StorageTexels(Range<usize>),
    Uniform(usize),
    Storage(usize),
    ReadHeader(usize),
    WrittenHeader(usize),
}

impl Binding {
    pub fn buffers(&self) -> Range<usize> {
        match self {
            Self::Texels(buffers) | Self::StorageTexels(buffers) => buffers.clone(),
            &Self::Uniform(buffer) | &Self::Storage(buffer) => buffer..buffer + 1,
            Self::ReadHeader(_) | Self::WrittenHeader(_) => 0..0,
        }
    }
}

#[derive(Default)]
pub struct Binder {
    pub(super) shader: Specialization,
    pub(super) bindings: Vec<Binding>,
    pub(super) push_constants: Vec<u32>,
    pub(super) uses_image_table: bool,
    switch_count: u32,
}

impl Binder {
    pub fn reads<T>(&mut self, buffer: BufferHandle<T>) {
        self.bindings.push(Binding::Texels(buffer.index..buffer.index + 1));
    }

    pub fn stores<T>(&mut self, buffer: BufferHandle<T>) {
        self.bindings.push(Binding::StorageTexels(buffer.index..buffer.index + 1));
    }

    pub fn writes<T>(&mut self, buffer: BufferHandle<T>) {
        self.bindings.push(Binding::Storage(buffer.index));
    }

    pub fn uniform<T>(&mut self, buffer: BufferHandle<T>) {
        self.bindings.push(Binding::Uniform(buffer.index));
    }

    pub fn reads_banks(&mut self, banks: BanksHandle) {
        self.bindings.push(Binding::Texels(banks.first..banks.first + banks.bound));
    }

    pub fn stores_banks(&mut self, banks: BanksHandle) {
        self.bindings.push(Binding::StorageTexels(banks.first..banks.first + banks.bound));
    }

    pub fn reads_count(&mut self, counter: Counter) {
        self.bindings.push(Binding::ReadHeader(counter.index));
    }

    pub fn counts(&mut self, counter: Counter) {
        self.bindings.push(Binding::WrittenHeader(counter.index));
    }

    pub fn image_table(&mut self, _: ImageTableHandle) {
        self.uses_image_table = true;
    }

    pub fn push(&mut self, value: impl Pod) {
        self.push_constants.extend(bytemuck::cast_slice::<_, u32>(&[value]));
    }

    pub fn constant(&mut self, value: impl Into<u32>) {
        self.shader.constants.push(value.into());
    }

    pub fn switch(&mut self, is_on: bool) {
        self.shader.variant |= usize::from(is_on) << self.switch_count;
        self.switch_count += 1;
    }
}
