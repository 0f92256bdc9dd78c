//! Surfaces and swapchains. A GPU presents only its own instance of an image, and only if it has a display.

use crate::access::{OWN_INSTANCES, Span, Use};
use crate::device::{DEVICES, Device};
use crate::faults::{FaultKind, Stage};
use crate::ffi::{Allocator, find, indices, slice, status};
use crate::instance::{INSTANCES, PhysicalDevice};
use crate::{machine::Present, objects::key, ownership::Action};
use ash::prelude::VkResult;
use ash::vk::{self, DeviceGroupPresentModeFlagsKHR as Mode};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{collections::BTreeSet, ptr::null, sync::Mutex, time::Duration};

/// The only queue family that can present.
const PRESENT_FAMILY: u32 = 0;

static LOST_SURFACES: Mutex<BTreeSet<vk::SurfaceKHR>> = Mutex::new(BTreeSet::new());
/// How many more times surfaces report that they have no area.
static MINIMIZED_FOR: AtomicU32 = AtomicU32::new(0);

pub struct Swapchain {
    surface: vk::SurfaceKHR,
    images: Vec<vk::Image>,
    /// What every acquire and present returns since a fault.
    error: Option<vk::Result>,
}

impl Device {
    fn presenters(&self) -> impl Iterator<Item = usize> {
        (0..self.gpus.len()).filter(|&index| self.gpu(index).present != Present::Unsupported)
    }

    /// Applies any swapchain fault that is due, and returns the swapchain's state.
    fn check_swapchain(&self, handle: vk::SwapchainKHR, stage: Stage, mask: u32) -> VkResult<()> {
        let mut objects = self.objects();
        let swapchain = objects.swapchains.get_mut(&handle).expect("the swapchain is live");
        if swapchain.error.is_none()
            && let Some(kind) = self.swapchain_fault(stage, mask)
        {
            swapchain.error = kind.swapchain_error();
            match kind {
                FaultKind::OutOfDate => {}
                FaultKind::Minimized => MINIMIZED_FOR.store(5, SeqCst),
                _ => drop(LOST_SURFACES.lock().unwrap().insert(swapchain.surface)),
            }
        }
        swapchain.error.map_or(Ok(()), Err)
    }
}

hooks! {
    "vkGetPhysicalDeviceSurfaceSupport" => surface_support,
    "vkGetPhysicalDeviceSurfaceCapabilities" => surface_capabilities,
    "vkDestroySurface" => destroy_surface,
    "vkGetDeviceGroupPresentCapabilities" => group_capabilities,
    "vkGetDeviceGroupSurfacePresentModes" => group_modes,
    "vkCreateSwapchain" => create_swapchain,
    "vkDestroySwapchain" => destroy_swapchain,
    "vkAcquireNextImage" => acquire,
    "vkAcquireNextImage2" => acquire2,
    "vkQueuePresent" => present,
}

unsafe extern "system" fn surface_support(
    device: &PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    out: &mut vk::Bool32,
) -> vk::Result {
    let result = (device.instance().surface.get_physical_device_surface_support_khr)(
        device.real,
        0,
        surface,
        out,
    );
    *out &= u32::from(family == PRESENT_FAMILY && device.gpu().present != Present::Unsupported);
    result
}

unsafe extern "system" fn surface_capabilities(
    device: &PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: &mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    let query = device.instance().surface.get_physical_device_surface_capabilities_khr;
    let result = query(device.real, surface, out);
    if MINIMIZED_FOR.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
        [out.current_extent, out.min_image_extent, out.max_image_extent] = Default::default();
    }
    result
}

unsafe extern "system" fn destroy_surface(
    instance: vk::Instance,
    surface: vk::SurfaceKHR,
    _: Allocator,
) {
    LOST_SURFACES.lock().unwrap().remove(&surface);
    (INSTANCES.get(instance).surface.destroy_surface_khr)(instance, surface, null());
}

unsafe extern "system" fn group_capabilities(
    device: vk::Device,
    out: &mut vk::DeviceGroupPresentCapabilitiesKHR,
) -> vk::Result {
    out.modes = Mode::LOCAL;
    out.present_mask.fill(0);
    DEVICES.get(device).presenters().for_each(|index| out.present_mask[index] = 1 << index);
    vk::Result::SUCCESS
}

extern "system" fn group_modes(_: vk::Device, _: vk::SurfaceKHR, out: &mut Mode) -> vk::Result {
    *out = Mode::LOCAL;
    vk::Result::SUCCESS
}

unsafe extern "system" fn create_swapchain(
    handle: vk::Device,
    info: &vk::SwapchainCreateInfoKHR,
    _: Allocator,
    out: &mut vk::SwapchainKHR,
) -> vk::Result {
    let device = DEVICES.get(handle);
    if find::<vk::DeviceGroupSwapchainCreateInfoKHR>(info.p_next)
        .is_some_and(|group| group.modes != Mode::LOCAL)
    {
        fail!("a swapchain asks for more than local present");
    }
    if device.presenters().next().is_none() {
        fail!("a swapchain is made on a device that cannot present");
    }
    status(|| {
        device.check_not_lost()?;
        if device.presenters().all(|index| device.gpu(index).present == Present::SwapchainFails) {
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        }
        if LOST_SURFACES.lock().unwrap().contains(&info.surface) {
            return Err(vk::Result::ERROR_SURFACE_LOST_KHR);
        }
        let one_family = info.image_sharing_mode(vk::SharingMode::EXCLUSIVE);
        (device.swapchain.create_swapchain_khr)(handle, &one_family, null(), out).result()?;
        let (get_images, mut count) = (device.swapchain.get_swapchain_images_khr, 0);
        get_images(handle, *out, &mut count, std::ptr::null_mut()).result()?;
        let mut images = vec![vk::Image::null(); count as usize];
        get_images(handle, *out, &mut count, images.as_mut_ptr()).result()?;

        // The GPUs share each real image, so only the record of who wrote it tells the instances apart.
        let mut objects = device.objects();
        for &image in &images {
            objects
                .tracker
                .place(image, Span { memory: key(image), bytes: 0..1, instances: OWN_INSTANCES });
            objects.ownership.add_image(image, info.image_sharing_mode);
        }
        objects.swapchains.insert(*out, Swapchain { surface: info.surface, images, error: None });
        objects.add(&[*out]);
        Ok(())
    })
}

unsafe extern "system" fn destroy_swapchain(
    handle: vk::Device,
    swapchain: vk::SwapchainKHR,
    _: Allocator,
) {
    let device = DEVICES.get(handle);
    let mut objects = device.objects();
    for image in
        objects.swapchains.remove(&swapchain).into_iter().flat_map(|swapchain| swapchain.images)
    {
        objects.tracker.forget(key(image));
        objects.ownership.forget(key(image));
    }
    objects.remove(swapchain);
    (device.swapchain.destroy_swapchain_khr)(handle, swapchain, null());
}

unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    out: *mut u32,
) -> vk::Result {
    let device_mask = DEVICES.get(device).all_gpus();
    acquire2(
        device,
        &vk::AcquireNextImageInfoKHR {
            swapchain,
            timeout,
            semaphore,
            fence,
            device_mask,
            ..Default::default()
        },
        out,
    )
}

unsafe extern "system" fn acquire2(
    handle: vk::Device,
    info: &vk::AcquireNextImageInfoKHR,
    out: *mut u32,
) -> vk::Result {
    let device = DEVICES.get(handle);
    let mask = device.check_mask(info.device_mask, "an acquire");
    status(|| {
        std::thread::sleep(device.suffer(Stage::Acquire, mask)?);
        device.check_not_lost()?;
        device.check_swapchain(info.swapchain, Stage::Acquire, mask)?;
        if device.schedule().halted {
            std::thread::sleep(Duration::from_nanos(info.timeout));
            return Err(if info.timeout == 0 {
                vk::Result::NOT_READY
            } else {
                vk::Result::TIMEOUT
            });
        }
        let acquire = device.swapchain.acquire_next_image_khr;
        let result = acquire(handle, info.swapchain, info.timeout, info.semaphore, info.fence, out);
        if matches!(result, vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR) {
            device.schedule().promise(info.semaphore, 0);
            device.advance()?;
        }
        result.result()
    })
}

/// The device index that a present uses.
unsafe fn presenter(device: &Device, info: &vk::PresentInfoKHR) -> usize {
    let group = find::<vk::DeviceGroupPresentInfoKHR>(info.p_next)
        .filter(|group| group.swapchain_count > 0);
    let mask = group.map_or(1, |group| device.check_mask(*group.p_device_masks, "a present"));
    if mask.count_ones() > 1 || group.is_some_and(|group| group.mode != Mode::LOCAL) {
        fail!("a present asks for more than local present from one GPU");
    }
    let index = indices(mask).next().expect("the mask was checked");
    if device.gpu(index).present != Present::Works {
        fail!("a present comes from device index {index}, which cannot present");
    }
    index
}

unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    let device = DEVICES.get(queue);
    let &[swapchain] = slice(info.p_swapchains, info.swapchain_count) else {
        fail!("the layer does not emulate a present to several swapchains");
    };
    let gpu = presenter(&device, info);
    let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let result = status(|| {
        std::thread::sleep(device.suffer(Stage::Present, 1 << gpu)?);
        let mut schedule = device.schedule_when(|schedule| {
            schedule.halted || waits.iter().all(|&wait| schedule.is_promised(wait, 0))
        })?;
        if schedule.halted {
            // A hung GPU accepts the present and never shows it.
            return Ok(());
        }
        waits.iter().for_each(|&wait| schedule.consume(wait));

        let mut objects = device.objects();
        let image = objects.swapchains[&swapchain].images[*info.p_image_indices as usize];
        let shown = objects.tracker.whole(image, Use::Read).expect("swapchain images are tracked");
        objects.tracker.execute(gpu, &shown);
        objects.tracker.forget_writes(key(image));
        if let Some(claim) = objects.ownership.claim(image, 0, vk::WHOLE_SIZE, Action::Keep) {
            objects.ownership.execute(PRESENT_FAMILY, &claim);
        }
        drop(objects);

        // A refused present still waits for its semaphores and gives the image back.
        let result = (device.swapchain.queue_present_khr)(
            schedule.real_queue,
            &vk::PresentInfoKHR { p_next: null(), ..*info },
        );
        device.check_swapchain(swapchain, Stage::Present, 1 << gpu).and(result.result())
    });
    if let Some(each) = info.p_results.as_mut() {
        *each = result;
    }
    result
}
