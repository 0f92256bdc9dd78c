//! Shows images in a window, following it through resizes and lost surfaces.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use ash::{khr, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::{Commands, Gpu, Image, Purpose, device::lock};
use crate::view::Size;

/// A window of any toolkit.
pub trait WindowHandles: HasWindowHandle + HasDisplayHandle + Send + Sync {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync> WindowHandles for T {}

#[derive(Clone)]
pub struct Window {
    pub handles: Arc<dyn WindowHandles>,
    /// In pixels.
    pub size: Size,
    pub vsync: bool,
}

const LOCAL: vk::DeviceGroupPresentModeFlagsKHR = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;

pub struct Swapchain {
    gpu: Gpu,
    window: Window,
    timeout: Option<Duration>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    raw: vk::SwapchainKHR,
    /// The window's size and vsync when the images were made; `None` once they no longer suit it.
    built_for: Option<(Size, bool)>,
    /// Each image, and the semaphore that its presentation waits on.
    images: Vec<(Image, vk::Semaphore)>,
    acquired: vk::Semaphore,
}

impl Swapchain {
    /// Fails unless `gpu` really can present: some claim to, and then cannot make a swapchain.
    pub fn new(gpu: &Gpu, window: Window, timeout: Option<Duration>) -> Result<Self> {
        let adapter = gpu.adapter();
        let has_graphics =
            gpu.device.paint_queue.properties.queue_flags.contains(vk::QueueFlags::GRAPHICS);
        ensure!(adapter.capabilities.swapchain && has_graphics, "its driver cannot present");
        let mut swapchain = Self {
            gpu: gpu.clone(),
            window,
            timeout,
            surfaces: khr::surface::Instance::new(adapter.instance.entry, &adapter.instance.raw),
            swapchains: khr::swapchain::Device::new(&adapter.instance.raw, &gpu.device.raw),
            surface: vk::SurfaceKHR::null(),
            raw: vk::SwapchainKHR::null(),
            built_for: None,
            images: Vec::new(),
            acquired: vk::Semaphore::null(),
        };
        swapchain.rebuild()?;
        Ok(swapchain)
    }

    /// The next [`Self::present`] follows a change.
    pub fn configure(&mut self, size: Size, vsync: bool) {
        (self.window.size, self.window.vsync) = (size, vsync);
    }

    /// Records `paint` into the window's next image and shows it. Returns false, having shown
    /// nothing, while the window is minimised or changing.
    pub fn present(
        &mut self,
        commands: &mut Commands,
        paint: impl FnOnce(&mut Commands, &Image) -> Result<()>,
    ) -> Result<bool> {
        // A failure may leave an image acquired and a semaphore signalled, so both are made anew.
        self.paint_next_image(commands, paint).inspect_err(|_| self.built_for = None)
    }

    fn paint_next_image(
        &mut self,
        commands: &mut Commands,
        paint: impl FnOnce(&mut Commands, &Image) -> Result<()>,
    ) -> Result<bool> {
        if self.built_for != Some((self.window.size, self.window.vsync))
            && let Err(error) = self.rebuild()
        {
            return self.recover(error.downcast()?);
        }
        if self.built_for.is_none() {
            return Ok(false);
        }
        let masks = [1 << self.gpu.index];
        let info = vk::AcquireNextImageInfoKHR::default()
            .swapchain(self.raw)
            .timeout(Duration::from_millis(250).as_nanos() as u64)
            .semaphore(self.acquired)
            .device_mask(masks[0]);
        // SAFETY: the last submission to wait on the semaphore has finished.
        let index = match unsafe { self.swapchains.acquire_next_image2(&info) } {
            Ok((index, _)) => index,
            Err(error) => return self.recover(error),
        };
        let (image, painted) = self.images[index as usize].clone();
        image.0.is_general.store(false, Ordering::Relaxed);
        commands.begin()?;
        commands.use_image(&image);
        paint(commands, &image)?;
        commands.change_layout(&image, vk::ImageLayout::GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
        // Waiting here means that a hung GPU is found by a timeout, and not inside the present.
        commands.submit_between([(self.acquired, 0)], Some(painted))?.wait(self.timeout)?;

        let (waits, chains, indices) = ([painted], [self.raw], [index]);
        let mut group = vk::DeviceGroupPresentInfoKHR::default().device_masks(&masks).mode(LOCAL);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&chains)
            .image_indices(&indices)
            .push_next(&mut group);
        // SAFETY: the image is acquired, its semaphore's signal is submitted, and the queue is locked.
        let shown = unsafe {
            self.swapchains.queue_present(*lock(&self.gpu.device.paint_queue.raw), &info)
        };
        shown.map_or_else(|error| self.recover(error), |_| Ok(true))
    }

    fn recover(&mut self, error: vk::Result) -> Result<bool> {
        match error {
            // A hidden window keeps its images for as long as it likes, but so does a hung GPU.
            vk::Result::TIMEOUT | vk::Result::NOT_READY => self.check_alive()?,
            vk::Result::ERROR_OUT_OF_DATE_KHR => self.built_for = None,
            vk::Result::ERROR_SURFACE_LOST_KHR => self.release_surface()?,
            _ => return Err(error.into()),
        }
        Ok(false)
    }

    /// Waits for an empty submission, and so for all before it, with a timeout.
    fn check_alive(&self) -> Result<()> {
        let mut commands = Commands::new(&self.gpu, Purpose::Probe)?;
        commands.begin()?;
        commands.finish(self.timeout)
    }

    fn create_surface(&mut self) -> Result<()> {
        let (adapter, family) = (self.gpu.adapter(), self.gpu.device.paint_queue.family);
        let (display, window) = (
            self.window.handles.display_handle()?.as_raw(),
            self.window.handles.window_handle()?.as_raw(),
        );
        ensure!(
            adapter.instance.serves(display)?,
            "its driver does not support this kind of display"
        );
        let mut group = vk::DeviceGroupPresentCapabilitiesKHR::default();
        // SAFETY: the window outlives the surface, and the other handles are this instance's.
        let supported = unsafe {
            let instance = &adapter.instance;
            self.surface =
                ash_window::create_surface(instance.entry, &instance.raw, display, window, None)?;
            self.swapchains.get_device_group_present_capabilities(&mut group)?;
            self.surfaces.get_physical_device_surface_support(adapter.raw, family, self.surface)?
        };
        let presents_own_images =
            group.present_mask[self.gpu.index as usize] & 1 << self.gpu.index != 0;
        ensure!(supported && presents_own_images, "it is not connected to this display");
        Ok(())
    }

    fn rebuild(&mut self) -> Result<()> {
        self.release_images()?;
        if self.surface == vk::SurfaceKHR::null() {
            self.create_surface()?;
        }
        let physical = self.gpu.adapter().raw;
        // SAFETY: the surface is live, and this GPU supports it.
        let (limits, formats, modes) = unsafe {
            (
                self.surfaces.get_physical_device_surface_capabilities(physical, self.surface)?,
                self.surfaces.get_physical_device_surface_formats(physical, self.surface)?,
                self.surfaces.get_physical_device_surface_present_modes(physical, self.surface)?,
            )
        };
        let wanted = self.window.size;
        let (low, high) = (limits.min_image_extent, limits.max_image_extent);
        let size = Size::new(
            wanted.width.max(low.width).min(high.width),
            wanted.height.max(low.height).min(high.height),
        );
        if wanted.area() == 0 || size.area() == 0 {
            return Ok(());
        }
        // Frames are already in sRGB, and must not be encoded again.
        let plain = [
            vk::Format::B8G8R8A8_UNORM,
            vk::Format::R8G8B8A8_UNORM,
            vk::Format::A2R10G10B10_UNORM_PACK32,
        ];
        let srgb = |format| vk::SurfaceFormatKHR {
            format,
            color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
        };
        let format = plain.into_iter().find(|&format| formats.contains(&srgb(format)));
        let format = format.context("the display has no ordinary colour format")?;
        let unsynced = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE];
        let mode = unsynced.into_iter().find(|mode| !self.window.vsync && modes.contains(mode));
        let alpha_modes = limits.supported_composite_alpha.as_raw();
        let most_images =
            if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let mut group = vk::DeviceGroupSwapchainCreateInfoKHR::default().modes(LOCAL);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count((limits.min_image_count + 1).min(most_images))
            .image_format(format)
            .image_extent(vk::Extent2D { width: size.width, height: size.height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(limits.current_transform)
            // The lowest bit is opaque, where that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(
                1 << alpha_modes.trailing_zeros(),
            ))
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true)
            .push_next(&mut group);
        // SAFETY: the description keeps to what the surface offers. The images are used only in
        // submissions that finish before the swapchain is destroyed.
        unsafe {
            self.raw = self
                .swapchains
                .create_swapchain(&info, None)
                .context("it cannot make a swapchain")?;
            let semaphore = || self.gpu.device.raw.create_semaphore(&Default::default(), None);
            self.acquired = semaphore()?;
            for raw in self.swapchains.get_swapchain_images(self.raw)? {
                self.images.push((Image::borrowed(&self.gpu, raw, format, size)?, semaphore()?));
            }
        }
        self.built_for = Some((wanted, self.window.vsync));
        Ok(())
    }

    /// Fails, and releases nothing, if the GPU has hung.
    fn release_images(&mut self) -> Result<()> {
        self.built_for = None;
        if self.raw == vk::SwapchainKHR::null() {
            return Ok(());
        }
        // Only idling shows that presents are over, and that has no timeout.
        self.check_alive()
            .or_else(|error| if self.gpu.is_abandoned() { Err(error) } else { Ok(()) })?;
        let device = &self.gpu.device;
        device.idle(&device.paint_queue);
        // SAFETY: once the queue is idle, or lost, no presentation still waits on a semaphore.
        unsafe {
            for (_, semaphore) in self.images.drain(..) {
                device.raw.destroy_semaphore(semaphore, None);
            }
            device.raw.destroy_semaphore(std::mem::take(&mut self.acquired), None);
            self.swapchains.destroy_swapchain(std::mem::take(&mut self.raw), None);
        }
        Ok(())
    }

    fn release_surface(&mut self) -> Result<()> {
        self.release_images()?;
        // SAFETY: its swapchain has just been destroyed.
        unsafe { self.surfaces.destroy_surface(std::mem::take(&mut self.surface), None) };
        Ok(())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // A hung GPU's swapchain is leaked.
        let _ = self.release_surface();
    }
}
