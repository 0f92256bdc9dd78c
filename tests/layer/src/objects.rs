//! A device's live handles, and each GPU's copy of them.
//!
//! The application holds the first copy's handle, so a query that the layer does not hook still works.

use crate::device::{DEVICES, Device};
use crate::ffi::{Allocator, slice, status};
use crate::machine::MACHINE;
use crate::{USAGE_PREFIX, access::Tracker, command_buffers::Recording, descriptors::Contents};
use crate::{memory::Allocation, ownership::Ownership, present::Swapchain};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::collections::{BTreeMap, HashMap};
use std::ptr::null;

/// Identifies a handle of any type.
pub type Key = (vk::ObjectType, u64);

pub fn key<H: Handle>(handle: H) -> Key {
    (H::TYPE, handle.as_raw())
}

#[derive(Default)]
pub struct Objects {
    /// One copy per GPU, or a single one that all share.
    copies: HashMap<Key, Vec<u64>>,
    peak_handles: usize,
    peak_bytes: u64,
    pub tracker: Tracker,
    pub ownership: Ownership,
    pub allocations: HashMap<vk::DeviceMemory, Allocation>,
    /// The memory and offset of each buffer and image.
    pub bindings: HashMap<Key, (vk::DeviceMemory, u64)>,
    pub descriptor_sets: HashMap<vk::DescriptorSet, Contents>,
    pub pool_families: HashMap<vk::CommandPool, u32>,
    pub recordings: HashMap<vk::CommandBuffer, Recording>,
    pub swapchains: HashMap<vk::SwapchainKHR, Swapchain>,
    /// The valid bits of the queue family that last wrote each timestamp.
    pub timestamp_bits: HashMap<vk::QueryPool, HashMap<u32, u32>>,
}

impl Objects {
    /// The copy of `handle` that belongs to the GPU with this device index.
    pub fn on<H: Handle + Copy>(&self, gpu: usize, handle: H) -> H {
        self.copies
            .get(&key(handle))
            .and_then(|copies| copies.get(gpu))
            .map_or(handle, |&copy| H::from_raw(copy))
    }

    pub fn all_on<H: Handle + Copy>(&self, gpu: usize, handles: &[H]) -> Vec<H> {
        handles.iter().map(|&handle| self.on(gpu, handle)).collect()
    }

    /// Registers a new object, and returns the handle for the application.
    pub fn add<H: Handle + Copy>(&mut self, copies: &[H]) -> H {
        self.copies.insert(key(copies[0]), copies.iter().map(|copy| copy.as_raw()).collect());
        self.peak_handles = self.peak_handles.max(self.copies.len());
        if H::TYPE == vk::ObjectType::DEVICE_MEMORY {
            self.peak_bytes = self.peak_bytes.max(self.allocated_bytes());
        }
        copies[0]
    }

    /// Forgets an object, and returns its copies. A null handle has none.
    pub fn remove<H: Handle + Copy>(&mut self, handle: H) -> Vec<H> {
        self.tracker.forget(key(handle));
        self.ownership.forget(key(handle));
        self.bindings.remove(&key(handle));
        self.copies.remove(&key(handle)).into_iter().flatten().map(H::from_raw).collect()
    }

    fn allocated_bytes(&self) -> u64 {
        self.allocations.values().map(|allocation| allocation.size).sum()
    }

    pub fn report_leaks(&self) {
        if MACHINE.reports_usage {
            eprintln!(
                "{USAGE_PREFIX} peak_handles={} peak_bytes={}",
                self.peak_handles, self.peak_bytes
            );
        }
        let mut leaks = BTreeMap::<_, usize>::new();
        self.copies.keys().for_each(|&(kind, _)| *leaks.entry(kind).or_default() += 1);
        if !leaks.is_empty() {
            fail!("a destroyed device leaked {leaks:?} and {} bytes", self.allocated_bytes());
        }
    }
}

impl Device {
    /// Creates an object once for each GPU.
    pub fn create_copies<H: Handle + Copy>(
        &self,
        out: &mut H,
        create: impl Fn(&Objects, usize) -> VkResult<H>,
    ) -> vk::Result {
        status(|| {
            let mut objects = self.objects();
            let copies = (0..self.gpus.len())
                .map(|gpu| create(&objects, gpu))
                .collect::<VkResult<Vec<_>>>()?;
            *out = objects.add(&copies);
            Ok(())
        })
    }

    /// Allocates a batch from a pool once for each GPU, and returns the application's handles.
    pub fn allocate_copies<H: Handle + Copy>(
        &self,
        allocate: impl Fn(&Objects, usize) -> VkResult<Vec<H>>,
    ) -> VkResult<Vec<H>> {
        let mut objects = self.objects();
        let batches = (0..self.gpus.len())
            .map(|gpu| allocate(&objects, gpu))
            .collect::<VkResult<Vec<_>>>()?;
        let copies = |i: usize| batches.iter().map(|batch| batch[i]).collect::<Vec<_>>();
        Ok((0..batches[0].len()).map(|i| objects.add(&copies(i))).collect())
    }
}

/// An entry point that destroys every copy of an object.
macro_rules! destroy {
    ($destroy:ident, $handle:ty) => {{
        unsafe extern "system" fn destroy(device: vk::Device, handle: $handle, _: Allocator) {
            let device = DEVICES.get(device);
            device
                .objects()
                .remove(handle)
                .into_iter()
                .for_each(|copy| device.next.$destroy(copy, None));
        }
        destroy
    }};
}

/// An entry point that creates an object which all GPUs share.
macro_rules! shared {
    ($create:ident, $info:ty, $handle:ty) => {{
        unsafe extern "system" fn create(
            device: vk::Device,
            info: &$info,
            _: Allocator,
            out: &mut $handle,
        ) -> vk::Result {
            let device = DEVICES.get(device);
            status(|| {
                device.next.$create(info, None).map(|handle| *out = device.objects().add(&[handle]))
            })
        }
        create
    }};
}

macro_rules! pipelines {
    ($create:ident, $info:ty) => {{
        unsafe extern "system" fn create(
            handle: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const $info,
            _: Allocator,
            out: *mut vk::Pipeline,
        ) -> vk::Result {
            let device = DEVICES.get(handle);
            let result = (device.next.fp_v1_0().$create)(handle, cache, count, infos, null(), out);
            for &pipeline in slice(out, count).iter().filter(|pipeline| !pipeline.is_null()) {
                device.objects().add(&[pipeline]);
            }
            result
        }
        create
    }};
}

hooks! {
    "vkCreateComputePipelines" => pipelines!(create_compute_pipelines, vk::ComputePipelineCreateInfo),
    "vkCreateGraphicsPipelines" => pipelines!(create_graphics_pipelines, vk::GraphicsPipelineCreateInfo),
    "vkCreateDescriptorSetLayout" => shared!(create_descriptor_set_layout, vk::DescriptorSetLayoutCreateInfo, vk::DescriptorSetLayout),
    "vkCreateFence" => shared!(create_fence, vk::FenceCreateInfo, vk::Fence),
    "vkCreatePipelineCache" => shared!(create_pipeline_cache, vk::PipelineCacheCreateInfo, vk::PipelineCache),
    "vkCreatePipelineLayout" => shared!(create_pipeline_layout, vk::PipelineLayoutCreateInfo, vk::PipelineLayout),
    "vkCreateQueryPool" => shared!(create_query_pool, vk::QueryPoolCreateInfo, vk::QueryPool),
    "vkCreateSampler" => shared!(create_sampler, vk::SamplerCreateInfo, vk::Sampler),
    "vkCreateShaderModule" => shared!(create_shader_module, vk::ShaderModuleCreateInfo, vk::ShaderModule),
    "vkDestroyBuffer" => destroy!(destroy_buffer, vk::Buffer),
    "vkDestroyBufferView" => destroy!(destroy_buffer_view, vk::BufferView),
    "vkDestroyDescriptorSetLayout" => destroy!(destroy_descriptor_set_layout, vk::DescriptorSetLayout),
    "vkDestroyFence" => destroy!(destroy_fence, vk::Fence),
    "vkDestroyImage" => destroy!(destroy_image, vk::Image),
    "vkDestroyImageView" => destroy!(destroy_image_view, vk::ImageView),
    "vkDestroyPipeline" => destroy!(destroy_pipeline, vk::Pipeline),
    "vkDestroyPipelineCache" => destroy!(destroy_pipeline_cache, vk::PipelineCache),
    "vkDestroyPipelineLayout" => destroy!(destroy_pipeline_layout, vk::PipelineLayout),
    "vkDestroySampler" => destroy!(destroy_sampler, vk::Sampler),
    "vkDestroyShaderModule" => destroy!(destroy_shader_module, vk::ShaderModule),
}
