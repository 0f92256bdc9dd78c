//! Pools that descriptor sets come from.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, DescriptorType as Type};

use super::{Gpu, device::Device};

pub(super) struct DescriptorPool {
    device: Arc<Device>,
    pub raw: vk::DescriptorPool,
}

impl DescriptorPool {
    pub fn new(gpu: &Gpu, sets: u32, sizes: &[(Type, u32)]) -> Result<Self> {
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
