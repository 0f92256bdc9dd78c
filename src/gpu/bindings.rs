//! Gives shaders their resources by name.

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk::{self, DescriptorType as Type};

use super::{Buffer, Commands, Gpu, Image, device::Device, pipeline::Compiled, reflect::Resource};
use crate::scene::Sampler;

/// Everything that a run of shaders may name. Each shader takes only what it declares.
#[derive(Clone, Default)]
pub struct Bindings<'a> {
    buffers: Vec<(&'static str, &'a [Buffer])>,
    image: Option<(&'a Image, Sampler)>,
    table: Option<&'a ImageTable>,
}

impl<'a> Bindings<'a> {
    /// A later binding of a name hides an earlier one.
    pub fn buffer(self, name: &'static str, buffer: &'a Buffer) -> Self {
        self.array(name, std::slice::from_ref(buffer))
    }

    /// The last buffer fills the rest of the shader's array.
    pub fn array(mut self, name: &'static str, buffers: &'a [Buffer]) -> Self {
        self.buffers.push((name, buffers));
        self
    }

    /// For a shader's one `sampler2D`.
    pub fn image(self, image: &'a Image, sampler: Sampler) -> Self {
        Self { image: Some((image, sampler)), ..self }
    }

    pub fn table(self, table: Option<&'a ImageTable>) -> Self {
        Self { table, ..self }
    }

    fn buffers_for(&self, resource: &Resource) -> Result<impl Iterator<Item = &'a Buffer>> {
        let found = self.buffers.iter().rfind(|(name, _)| *name == resource.name);
        let &(_, buffers) =
            found.with_context(|| format!("nothing is bound to `{}`", resource.name))?;
        Ok((0..resource.count as usize).map(move |index| &buffers[index.min(buffers.len() - 1)]))
    }
}

pub(super) struct DescriptorPool {
    device: Arc<Device>,
    pub raw: vk::DescriptorPool,
}

impl DescriptorPool {
    fn new(gpu: &Gpu, sets: u32, sizes: &[(Type, u32)]) -> Result<Self> {
        let size =
            |&(ty, descriptor_count): &(Type, u32)| vk::DescriptorPoolSize { ty, descriptor_count };
        let sizes: Vec<_> = sizes.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
        // SAFETY: no count is zero.
        let raw = unsafe { gpu.device.raw.create_descriptor_pool(&info, None) }?;
        Ok(Self { device: gpu.device.clone(), raw })
    }
}

impl Drop for DescriptorPool {
    fn drop(&mut self) {
        // SAFETY: commands own or hold the pool of every set they bind until they finish.
        unsafe { self.device.raw.destroy_descriptor_pool(self.raw, None) };
    }
}

/// Sampled images that shaders index freely. It needs [`Gpu::image_table_capacity`] entries or fewer.
#[derive(Clone)]
pub struct ImageTable {
    set: vk::DescriptorSet,
    owned: Arc<(DescriptorPool, Vec<(Image, Sampler)>)>,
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

fn image_info(gpu: &Gpu, image: &Image, sampler: Sampler) -> Result<vk::DescriptorImageInfo> {
    let (image_view, image_layout) = (image.0.view, vk::ImageLayout::GENERAL);
    Ok(vk::DescriptorImageInfo { sampler: gpu.sampler(sampler)?, image_view, image_layout })
}

impl Commands {
    /// The descriptor sets for one use of a pipeline.
    pub(super) fn descriptor_sets(
        &mut self,
        pipeline: &Compiled,
        bindings: &Bindings,
    ) -> Result<Vec<vk::DescriptorSet>> {
        let set = self.allocate_set(pipeline)?;
        let (mut images, mut views, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for resource in &pipeline.resources {
            if resource.kind == Type::COMBINED_IMAGE_SAMPLER {
                let (image, sampler) = bindings.image.context("no image is bound")?;
                self.hold(image.0.clone());
                images.push(image_info(&self.gpu, image, sampler)?);
                continue;
            }
            for buffer in bindings.buffers_for(resource)? {
                let raw = self.use_buffer(buffer);
                views.push(buffer.0.view);
                ranges.push(vk::DescriptorBufferInfo::default().buffer(raw).range(vk::WHOLE_SIZE));
            }
        }
        let mut taken = 0;
        let write = |(binding, resource): (u32, &Resource)| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
            let mut next_buffers = || {
                taken += resource.count as usize;
                taken - resource.count as usize..taken
            };
            match resource.kind {
                Type::COMBINED_IMAGE_SAMPLER => write.image_info(&images),
                Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER => {
                    write.buffer_info(&ranges[next_buffers()])
                }
                _ => write.texel_buffer_view(&views[next_buffers()]),
            }
            .descriptor_type(resource.kind)
        };
        let writes = Vec::from_iter((0..).zip(&pipeline.resources).map(write));
        // SAFETY: the set is new, the writes match its layout, and what they name is held.
        unsafe { self.device().update_descriptor_sets(&writes, &[]) };
        if !pipeline.uses_table {
            return Ok(vec![set]);
        }
        let table = bindings.table.context("no image table is bound")?;
        self.hold(table.owned.clone());
        Ok(vec![set, table.set])
    }

    fn allocate_set(&mut self, pipeline: &Compiled) -> Result<vk::DescriptorSet> {
        const SETS: u32 = 64;
        // The most that any shader declares, so a pool is full only when its sets run out.
        const EACH: [(Type, u32); 5] = [
            (Type::UNIFORM_BUFFER, 2 * SETS),
            (Type::STORAGE_BUFFER, 16 * SETS),
            (Type::UNIFORM_TEXEL_BUFFER, 24 * SETS),
            (Type::STORAGE_TEXEL_BUFFER, 2 * SETS),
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
