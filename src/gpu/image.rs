//! Two-dimensional images of four bytes a pixel.

use std::sync::{Arc, atomic::AtomicBool};

use anyhow::{Result, ensure};
use ash::vk;
use gpu_allocator::{MemoryLocation, vulkan::Allocation};

use super::{Gpu, device::Device};
use crate::{
    error::{invalid, too_large},
    view::Size,
};

pub(super) const ALL_LEVELS: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: 1,
};

/// A shared handle: clones name the same pixels.
#[derive(Clone)]
pub struct Image(pub(super) Arc<OwnedImage>);

pub(super) struct OwnedImage {
    device: Arc<Device>,
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    size: Size,
    pub levels: u32,
    /// Whether a command has put it in the general layout.
    pub is_general: AtomicBool,
    /// `None` for a swapchain's image, which is not ours to destroy.
    allocation: Option<Allocation>,
}

impl Image {
    /// An image to copy into and sample.
    pub fn texture(gpu: &Gpu, size: Size, levels: u32, srgb: bool) -> Result<Self> {
        let format = if srgb { vk::Format::R8G8B8A8_SRGB } else { vk::Format::R8G8B8A8_UNORM };
        Self::new(gpu, size, levels, format, vk::ImageUsageFlags::SAMPLED)
    }

    /// An image to assemble a frame in and draw over.
    pub fn canvas(gpu: &Gpu, size: Size) -> Result<Self> {
        let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::COLOR_ATTACHMENT;
        Self::new(gpu, size, 1, vk::Format::R8G8B8A8_UNORM, usage)
    }

    pub fn size(&self) -> Size {
        self.0.size
    }

    fn new(
        gpu: &Gpu,
        size: Size,
        levels: u32,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let limit = gpu.adapter().limits.max_image_dimension2_d;
        let longest = size.width.max(size.height);
        ensure!(longest <= limit, too_large!("{size} is over its limit of {limit} a side"));
        ensure!(
            size.area() > 0 && (1..=longest.ilog2() + 1).contains(&levels),
            invalid!("an image of {size} cannot have {levels} levels")
        );
        let mut info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size.width, height: size.height, depth: 1 })
            .mip_levels(levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_DST);
        let device = &gpu.device;
        let families =
            device.sharing_families().filter(|_| usage.contains(vk::ImageUsageFlags::TRANSFER_SRC));
        if let Some(families) = &families {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        // SAFETY: every driver has these formats and uses. The allocation meets the image's
        // requirements, and lives as long as it does.
        unsafe {
            let raw = device.raw.create_image(&info, None)?;
            let mut owned = OwnedImage::new(gpu, raw, format, size, Some(Allocation::default()));
            owned.levels = levels;
            let needs = device.raw.get_image_memory_requirements(raw);
            let memory =
                owned.allocation.insert(device.allocate(needs, MemoryLocation::GpuOnly, false)?);
            device.raw.bind_image_memory(raw, memory.memory(), memory.offset())?;
            owned.with_view()
        }
    }

    /// # Safety
    /// `raw` must be such an image of `gpu`'s device, and outlive every use of the result.
    pub(super) unsafe fn borrowed(
        gpu: &Gpu,
        raw: vk::Image,
        format: vk::Format,
        size: Size,
    ) -> Result<Self> {
        OwnedImage::new(gpu, raw, format, size, None).with_view()
    }
}

impl OwnedImage {
    fn new(
        gpu: &Gpu,
        raw: vk::Image,
        format: vk::Format,
        size: Size,
        allocation: Option<Allocation>,
    ) -> Self {
        let (device, view) = (gpu.device.clone(), vk::ImageView::null());
        Self {
            device,
            raw,
            view,
            format,
            size,
            levels: 1,
            is_general: AtomicBool::new(false),
            allocation,
        }
    }

    fn with_view(mut self) -> Result<Image> {
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(self.format)
            .subresource_range(ALL_LEVELS);
        // SAFETY: the image is bound, and has this format.
        self.view = unsafe { self.device.raw.create_image_view(&info, None) }?;
        Ok(Image(Arc::new(self)))
    }
}

impl Drop for OwnedImage {
    fn drop(&mut self) {
        // SAFETY: commands hold every image they use until they finish.
        unsafe {
            self.device.raw.destroy_image_view(self.view, None);
            if let Some(allocation) = self.allocation.take() {
                self.device.raw.destroy_image(self.raw, None);
                self.device.free(allocation);
            }
        }
    }
}
