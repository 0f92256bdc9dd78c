//! Turns a call's resources into descriptor sets.

use anyhow::Result;
use ash::vk::{self, DescriptorType as Type};

use super::{
    Call, Commands, Resource, descriptor_pool::DescriptorPool, image_table::image_info,
    pipeline::Pipeline,
};

impl Commands {
    pub(super) fn descriptor_sets(
        &mut self,
        pipeline: &Pipeline,
        call: &Call,
    ) -> Result<Vec<vk::DescriptorSet>> {
        let set = self.allocate_set(pipeline)?;
        let (mut images, mut views, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for resource in &call.resources {
            match resource {
                Resource::Image(image, sampler) => {
                    self.hold(image.0.clone());
                    images.push(image_info(&self.gpu, image, *sampler)?);
                }
                Resource::Uniform(buffer, bytes) | Resource::Storage(buffer, bytes) => {
                    let (offset, range) = (bytes.start, bytes.end - bytes.start);
                    buffer.assert_holds(offset, range);
                    ranges.push(vk::DescriptorBufferInfo { buffer: buffer.0.raw, offset, range });
                }
                Resource::Texels(buffers) | Resource::StorageTexels(buffers) => {
                    views.extend(buffers.iter().map(|buffer| buffer.0.view));
                }
            }
        }
        let (mut images, mut views, mut ranges) = (&images[..], &views[..], &ranges[..]);
        let write = |(binding, resource): (u32, &Resource)| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
            let write = match resource {
                Resource::Image(..) => write.image_info(images.split_off(..1)?),
                Resource::Uniform(..) | Resource::Storage(..) => {
                    write.buffer_info(ranges.split_off(..1)?)
                }
                Resource::Texels(all) | Resource::StorageTexels(all) => {
                    write.texel_buffer_view(views.split_off(..all.len())?)
                }
            };
            Some(write.descriptor_type(resource.descriptor_type()))
        };
        let writes = Vec::from_iter((0..).zip(&call.resources).filter_map(write));
        // SAFETY: the set is new, the writes match its layout, and the caller holds the buffers.
        unsafe { self.device().update_descriptor_sets(&writes, &[]) };
        let table = call.image_table.as_ref().inspect(|table| self.hold(table.owned.clone()));
        Ok([set].into_iter().chain(table.map(|table| table.set)).collect())
    }

    fn allocate_set(&mut self, pipeline: &Pipeline) -> Result<vk::DescriptorSet> {
        const SETS: u32 = 64;
        // More than any shader declares, so a pool is full only when its sets run out.
        const EACH: [(Type, u32); 5] = [
            (Type::UNIFORM_BUFFER, 12 * SETS),
            (Type::STORAGE_BUFFER, 16 * SETS),
            (Type::UNIFORM_TEXEL_BUFFER, 32 * SETS),
            (Type::STORAGE_TEXEL_BUFFER, 8 * SETS),
            (Type::COMBINED_IMAGE_SAMPLER, SETS),
        ];
        let pool = self.descriptor_sets_used / SETS as usize;
        if pool == self.descriptor_pools.len() {
            self.descriptor_pools.push(DescriptorPool::new(&self.gpu, SETS, &EACH)?);
        }
        self.descriptor_sets_used += 1;
        let layouts = [pipeline.set_layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptor_pools[pool].raw);
        // SAFETY: the pool is used by this thread alone.
        Ok(unsafe { self.device().allocate_descriptor_sets(&info.set_layouts(&layouts)) }?[0])
    }
}
