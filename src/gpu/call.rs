//! One use of a shader: which pipeline, and all that it is given.

use std::ops::Range;

use ash::vk::DescriptorType as Type;

use super::{Buffer, Image, image_table::ImageTable};
use crate::scene::Sampler;

/// The least that any GPU allows.
pub(super) const PUSH_CONSTANT_BYTES: u32 = 128;

#[derive(Default)]
pub struct Call {
    pub shader: Specialization,
    /// In the order of their bindings.
    pub resources: Vec<Resource>,
    pub image_table: Option<ImageTable>,
    pub push_constants: Vec<u32>,
}

/// Calls with the same one share a pipeline, so their resources must be of the same kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    /// The build script numbers the programs, and the variants of each.
    pub program: usize,
    pub variant: usize,
    pub constants: Vec<u32>,
}

pub enum Resource {
    Texels(Vec<Buffer>),
    StorageTexels(Vec<Buffer>),
    Uniform(Buffer, Range<u64>),
    Storage(Buffer, Range<u64>),
    Image(Image, Sampler),
}

impl Resource {
    pub(super) fn descriptor_type(&self) -> Type {
        match self {
            Self::Texels(_) => Type::UNIFORM_TEXEL_BUFFER,
            Self::StorageTexels(_) => Type::STORAGE_TEXEL_BUFFER,
            Self::Uniform(..) => Type::UNIFORM_BUFFER,
            Self::Storage(..) => Type::STORAGE_BUFFER,
            Self::Image(..) => Type::COMBINED_IMAGE_SAMPLER,
        }
    }

    /// Its buffers, and the bytes of each that the shader can reach.
    pub(super) fn buffers(&self) -> (&[Buffer], Range<u64>) {
        match self {
            Self::Texels(buffers) | Self::StorageTexels(buffers) => (buffers, 0..u64::MAX),
            Self::Uniform(buffer, bytes) | Self::Storage(buffer, bytes) => {
                (std::slice::from_ref(buffer), bytes.clone())
            }
            Self::Image(..) => (&[], 0..0),
        }
    }

    pub(super) fn is_written(&self) -> bool {
        matches!(self, Self::StorageTexels(_) | Self::Storage(..))
    }
}
