//! Bindless images, for GPUs with descriptor indexing.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, DescriptorType as Type};

use super::{Gpu, Image, descriptor_pool::DescriptorPool};
use crate::scene::Sampler;

/// Sampled images that shaders index freely. It needs [`Gpu::image_table_capacity`] entries or fewer.
#[derive(Clone)]
pub struct ImageTable {
    pub(super) set: vk::DescriptorSet,
    pub(super) owned: Arc<(DescriptorPool, Vec<(Image, Sampler)>)>,
}

impl ImageTable {
    pub fn new(gpu: &Gpu, entries: Vec<(Image, Sampler)>) -> Result<Self> {
        let counts = [entries.len() as u32];
        let pool = DescriptorPool::new(gpu, 1, &[(Type::COMBINED_IMAGE_SAMPLER, counts[0])])?;
        let images: Result<Vec<_>> =
            entries.iter().map(|(image, sampler)| image_info(gpu, image, *sampler)).collect();
        let (images, layouts) = (images?, [gpu.table_layout()?]);
        let mut count = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(&counts);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.raw)
            .set_layouts(&layouts);
        let write = vk::WriteDescriptorSet::default().descriptor_type(Type::COMBINED_IMAGE_SAMPLER);
        // SAFETY: the pool has room for the set, which is written before anything can bind it.
        let set = unsafe {
            let set = gpu.device.raw.allocate_descriptor_sets(&info.push_next(&mut count))?[0];
            gpu.device.raw.update_descriptor_sets(&[write.dst_set(set).image_info(&images)], &[]);
            set
        };
        Ok(Self { set, owned: Arc::new((pool, entries)) })
    }
}

pub(super) fn image_info(
    gpu: &Gpu,
    image: &Image,
    sampler: Sampler,
) -> Result<vk::DescriptorImageInfo> {
    let (image_view, image_layout) = (image.0.view, vk::ImageLayout::GENERAL);
    Ok(vk::DescriptorImageInfo { sampler: gpu.sampler(sampler)?, image_view, image_layout })
}
