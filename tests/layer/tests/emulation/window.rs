//! Presenting from a group, to a window on a private X server.

use crate::child::{is_child, run};
use crate::vulkan::*;
use ash::{prelude::VkResult, vk};
use splitframe_test_layer::{Fault, FaultKind, Machine, Present, Stage};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

const EXTENT: vk::Extent2D = vk::Extent2D { width: 32, height: 32 };

struct Server(Option<Child>);

impl Server {
    /// Returns the server and its display name. A child process uses its parent's.
    fn start() -> (Self, String) {
        if is_child() {
            return (Self(None), String::new());
        }
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            "64x64x24",
        ]);
        let mut server = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("these tests need Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next();
        (Self(Some(server)), format!(":{}", number.expect("Xvfb starts").unwrap()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(server) = &mut self.0 {
            server.kill().and_then(|()| server.wait()).unwrap();
        }
    }
}

unsafe fn surface() -> vk::SurfaceKHR {
    let xlib = Box::leak(Box::new(x11_dl::xlib::Xlib::open().unwrap()));
    let display = (xlib.XOpenDisplay)(std::ptr::null());
    assert!(!display.is_null());
    let root = (xlib.XDefaultRootWindow)(display);
    let window =
        (xlib.XCreateSimpleWindow)(display, root, 0, 0, EXTENT.width, EXTENT.height, 0, 0, 0);
    (xlib.XSync)(display, 0);
    let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display.cast()).window(window);
    ash::khr::xlib_surface::Instance::new(&ENTRY, &INSTANCE)
        .create_xlib_surface(&info, None)
        .unwrap()
}

/// Makes a swapchain and tries to show three frames on it.
unsafe fn show(
    device: &Device,
    surface: vk::SurfaceKHR,
    drawer: u32,
    presenter: u32,
) -> VkResult<Vec<VkResult<bool>>> {
    use vk::ImageLayout as Layout;
    let api = ash::khr::swapchain::Device::new(&INSTANCE, device);
    let mut group = vk::DeviceGroupSwapchainCreateInfoKHR::default()
        .modes(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    let info = vk::SwapchainCreateInfoKHR::default()
        .surface(surface)
        .min_image_count(3)
        .image_format(vk::Format::B8G8R8A8_UNORM)
        .image_extent(EXTENT)
        .image_array_layers(1)
        .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
        .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
        .present_mode(vk::PresentModeKHR::FIFO)
        .push_next(&mut group);
    let swapchain = api.create_swapchain(&info, None)?;
    let images = api.get_swapchain_images(swapchain)?;
    let frame = || {
        let [acquired, drawn] = [vk::SemaphoreType::BINARY; 2].map(|kind| device.semaphore(kind));
        let info = vk::AcquireNextImageInfoKHR::default()
            .swapchain(swapchain)
            .timeout(60_000_000_000)
            .semaphore(acquired);
        let index = api.acquire_next_image2(&info.device_mask(drawer | presenter))?.0;
        let image = images[index as usize];
        let commands = device.record(0, drawer, c"compose", |commands| {
            device.transition(commands, image, Layout::UNDEFINED, Layout::GENERAL);
            device.cmd_clear_color_image(
                commands,
                image,
                Layout::GENERAL,
                &Default::default(),
                &[WHOLE_IMAGE],
            );
            device.transition(commands, image, Layout::GENERAL, Layout::PRESENT_SRC_KHR);
        });
        device.submit((0, 1), commands, drawer, &[(acquired, 0)], &[(drawn, 0)])?;
        let (masks, waits, swapchains, indices) = ([presenter], [drawn], [swapchain], [index]);
        let mut group = vk::DeviceGroupPresentInfoKHR::default()
            .device_masks(&masks)
            .mode(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        api.queue_present(device.get_device_queue(0, 1), &info.push_next(&mut group))
    };
    let results = (0..3).map(|_| frame()).collect();
    device.device_wait_idle()?;
    api.destroy_swapchain(swapchain, None);
    Ok(results)
}

/// Shows three frames on each of two swapchains in turn.
unsafe fn program<const DRAWER: u32, const PRESENTER: u32>() {
    let (device, surface) = (Device::open(&[0, 1]), surface());
    let api = ash::khr::surface::Instance::new(&ENTRY, &INSTANCE);
    eprintln!(
        "support {:?}",
        [0, 1]
            .map(|gpu| api.get_physical_device_surface_support(physical(gpu), 0, surface).unwrap())
    );
    for name in ["first", "second"] {
        eprintln!("{name} {:?}", show(&device, surface, DRAWER, PRESENTER));
    }
    api.destroy_surface(surface, None);
}

const SECOND_WORKS: &str = "second Ok([Ok(false), Ok(false), Ok(false)])";

#[test]
fn a_gpu_presents_only_its_own_image_to_its_own_display() {
    let (_server, display) = Server::start();
    let pair = || Machine::new(&[2]);
    run(pair(), program::<1, 1>)
        .on_display(&display)
        .passes(&["support [true, false]", SECOND_WORKS]);
    run(pair().gpu(1, |gpu| gpu.present = Present::Works), program::<2, 2>)
        .on_display(&display)
        .passes(&[SECOND_WORKS]);
    run(pair(), program::<2, 2>)
        .on_display(&display)
        .aborts(&["device index 1, which cannot present"]);
    run(pair(), program::<2, 1>)
        .on_display(&display)
        .aborts(&["device index 0 reads an instance that nobody wrote"]);
    run(pair().gpu(0, |gpu| gpu.present = Present::SwapchainFails), program::<1, 1>)
        .on_display(&display)
        .passes(&["support [true, false]", "first Err(ERROR_INITIALIZATION_FAILED)"]);
}

#[test]
fn swapchains_go_out_of_date_and_surfaces_are_lost() {
    let (_server, display) = Server::start();
    for stage in [Stage::Acquire, Stage::Present] {
        let after_one = |kind| {
            run(Machine::new(&[2]).fault(Fault::new(0, stage, kind).after(1)), program::<1, 1>)
                .on_display(&display)
        };
        after_one(FaultKind::OutOfDate).passes(&[
            "first Ok([Ok(false), Err(ERROR_OUT_OF_DATE_KHR), Err(ERROR_OUT_OF_DATE_KHR)])",
            SECOND_WORKS,
        ]);
        after_one(FaultKind::SurfaceLost).passes(&[
            "first Ok([Ok(false), Err(ERROR_SURFACE_LOST_KHR)",
            "second Err(ERROR_SURFACE_LOST_KHR)",
        ]);
    }
}
