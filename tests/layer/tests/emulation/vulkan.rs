//! Just enough Vulkan set-up for the programs to be short.

use crate::child::VALIDATION_PREFIX;
use ash::{prelude::VkResult, vk};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_void};
use std::sync::LazyLock;

pub const DEVICE_LOCAL: u32 = 0;
pub const MAPPABLE_DEVICE_LOCAL: u32 = 1;
pub const HOST: u32 = 2;
pub const SIZE: u64 = 1 << 16;
pub const BUFFER_USAGE: vk::BufferUsageFlags = {
    use vk::BufferUsageFlags as Usage;
    Usage::from_raw(
        Usage::TRANSFER_SRC.as_raw()
            | Usage::TRANSFER_DST.as_raw()
            | Usage::STORAGE_BUFFER.as_raw()
            | Usage::UNIFORM_TEXEL_BUFFER.as_raw(),
    )
};
pub const POISON: u32 = 0xcdcd_cdcd;

// SAFETY: the system's Vulkan loader is a well-behaved library.
pub static ENTRY: LazyLock<ash::Entry> = LazyLock::new(|| unsafe { ash::Entry::load().unwrap() });
// SAFETY: the call is valid Vulkan.
pub static INSTANCE: LazyLock<ash::Instance> = LazyLock::new(|| unsafe { instance() });

unsafe extern "system" fn print_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    eprintln!(
        "{VALIDATION_PREFIX} {:?} {:?}",
        (*data).message_id_name_as_c_str(),
        (*data).message_as_c_str()
    );
    vk::FALSE
}

unsafe fn instance() -> ash::Instance {
    let emulation = CString::new(splitframe_test_layer::LAYER_NAME).unwrap();
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr(), emulation.as_ptr()];
    let extensions =
        [ash::ext::debug_utils::NAME, ash::khr::surface::NAME, ash::khr::xlib_surface::NAME]
            .map(CStr::as_ptr);
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    let instance = ENTRY.create_instance(&info, None).unwrap();
    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(print_error));
    ash::ext::debug_utils::Instance::new(&ENTRY, &instance)
        .create_debug_utils_messenger(&messenger, None)
        .unwrap();
    instance
}

pub unsafe fn physical(gpu: usize) -> vk::PhysicalDevice {
    INSTANCE.enumerate_physical_devices().unwrap()[gpu]
}

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// A device that destroys what it made, in reverse order.
pub struct Device {
    raw: ash::Device,
    gpu_count: u32,
    pub timeline: vk::Semaphore,
    submitted: Cell<u64>,
    cleanups: RefCell<Vec<Cleanup>>,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub raw: vk::Buffer,
    pub memory: vk::DeviceMemory,
}

impl std::ops::Deref for Device {
    type Target = ash::Device;
    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.raw));
        // SAFETY: the programs wait for their work, and everything made from the device is gone.
        unsafe { self.raw.destroy_device(None) };
    }
}

impl Device {
    pub unsafe fn open(gpus: &[usize]) -> Self {
        Self::try_open(gpus).unwrap()
    }

    pub unsafe fn try_open(gpus: &[usize]) -> VkResult<Self> {
        let members: Vec<_> = gpus.iter().map(|&gpu| physical(gpu)).collect();
        let families = INSTANCE.get_physical_device_queue_family_properties(members[0]);
        let all_queues = |(index, family): (u32, vk::QueueFamilyProperties)| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(index)
                .queue_priorities(&[1.0; 2][..family.queue_count as usize])
        };
        let queues: Vec<_> = (0..).zip(families).map(all_queues).collect();
        let extensions =
            [ash::khr::swapchain::NAME, ash::ext::external_memory_host::NAME].map(CStr::as_ptr);
        let mut group = vk::DeviceGroupDeviceCreateInfo::default().physical_devices(&members);
        let mut features12 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .host_query_reset(true)
            .shader_buffer_int64_atomics(true);
        let mut features13 = vk::PhysicalDeviceVulkan13Features::default()
            .synchronization2(true)
            .dynamic_rendering(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut group)
            .push_next(&mut features12)
            .push_next(&mut features13);
        let raw = INSTANCE.create_device(members[0], &info, None)?;
        let mut device = Self {
            raw,
            gpu_count: gpus.len() as u32,
            timeline: vk::Semaphore::null(),
            submitted: Cell::new(0),
            cleanups: RefCell::default(),
        };
        device.timeline = device.semaphore(vk::SemaphoreType::TIMELINE);
        Ok(device)
    }

    pub fn all_gpus(&self) -> u32 {
        (1 << self.gpu_count) - 1
    }

    /// Unwraps a new object, to be destroyed with the device.
    pub unsafe fn own<H: Copy + 'static>(
        &self,
        created: VkResult<H>,
        destroy: unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>),
    ) -> H {
        let handle = created.unwrap();
        self.cleanups.borrow_mut().push(Box::new(move |device| destroy(device, handle, None)));
        handle
    }

    pub unsafe fn semaphore(&self, kind: vk::SemaphoreType) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        self.own(self.create_semaphore(&info, None), ash::Device::destroy_semaphore)
    }

    pub unsafe fn try_allocate(&self, memory_type: u32) -> VkResult<vk::DeviceMemory> {
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(SIZE).memory_type_index(memory_type);
        Ok(self.own(Ok(self.allocate_memory(&info, None)?), ash::Device::free_memory))
    }

    pub unsafe fn buffer(&self, memory_type: u32) -> Buffer {
        self.alias(self.try_allocate(memory_type).unwrap(), &[])
    }

    /// A buffer over `memory`, through which each GPU reaches the instance that `instances` names.
    pub unsafe fn alias(&self, memory: vk::DeviceMemory, instances: &[u32]) -> Buffer {
        let info = vk::BufferCreateInfo::default()
            .size(SIZE)
            .usage(BUFFER_USAGE)
            .sharing_mode(vk::SharingMode::CONCURRENT)
            .queue_family_indices(&[0, 1]);
        let raw = self.own(self.create_buffer(&info, None), ash::Device::destroy_buffer);
        let mut group = vk::BindBufferMemoryDeviceGroupInfo::default().device_indices(instances);
        self.bind_buffer_memory2(&[vk::BindBufferMemoryInfo::default()
            .buffer(raw)
            .memory(memory)
            .push_next(&mut group)])
            .unwrap();
        Buffer { raw, memory }
    }

    pub unsafe fn timestamp_pool(&self) -> vk::QueryPool {
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
        let pool = self.own(self.create_query_pool(&info, None), ash::Device::destroy_query_pool);
        self.reset_query_pool(pool, 0, 1);
        pool
    }

    /// Records a command buffer under a stage's label.
    pub unsafe fn record(
        &self,
        family: u32,
        mask: u32,
        stage: &CStr,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool =
            self.own(self.create_command_pool(&info, None), ash::Device::destroy_command_pool);
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = self.allocate_command_buffers(&info).unwrap()[0];
        let mut group = vk::DeviceGroupCommandBufferBeginInfo::default().device_mask(mask);
        self.begin_command_buffer(
            commands,
            &vk::CommandBufferBeginInfo::default().push_next(&mut group),
        )
        .unwrap();
        let labels = ash::ext::debug_utils::Device::new(&INSTANCE, self);
        labels.cmd_begin_debug_utils_label(
            commands,
            &vk::DebugUtilsLabelEXT::default().label_name(stage),
        );
        record(commands);
        let everything = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        self.cmd_pipeline_barrier2(
            commands,
            &vk::DependencyInfo::default().memory_barriers(&everything),
        );
        labels.cmd_end_debug_utils_label(commands);
        self.end_command_buffer(commands).unwrap();
        commands
    }

    /// Submits work. Every GPU in the mask waits, and the signals come once all have finished.
    pub unsafe fn submit(
        &self,
        queue: (u32, u32),
        commands: vk::CommandBuffer,
        mask: u32,
        waits: &[(vk::Semaphore, u64)],
        signals: &[(vk::Semaphore, u64)],
    ) -> VkResult<()> {
        let gpus =
            Vec::from_iter((0..self.gpu_count).filter(|gpu| mask == 0 || mask >> gpu & 1 == 1));
        let work = [work_on(mask, commands)];
        let waits = Vec::from_iter(
            gpus.iter().flat_map(|&gpu| waits.iter().map(move |&wait| operation_on(gpu, wait))),
        );
        let signals = Vec::from_iter(signals.iter().map(|&signal| operation_on(gpus[0], signal)));
        if gpus.len() == 1 {
            return self.submit_batches(queue, &[batch(&waits, &work, &signals)]);
        }
        // Each GPU signals a semaphore of its own, and a batch without commands joins them.
        let finished = Vec::from_iter(
            gpus.iter()
                .map(|&gpu| operation_on(gpu, (self.semaphore(vk::SemaphoreType::TIMELINE), 1))),
        );
        let joined = Vec::from_iter(finished.iter().map(|signal| signal.device_index(gpus[0])));
        self.submit_batches(
            queue,
            &[batch(&waits, &work, &finished), batch(&joined, &[], &signals)],
        )
    }

    pub unsafe fn submit_batches(
        &self,
        (family, index): (u32, u32),
        batches: &[vk::SubmitInfo2],
    ) -> VkResult<()> {
        self.queue_submit2(self.get_device_queue(family, index), batches, vk::Fence::null())
    }

    pub unsafe fn wait(
        &self,
        semaphore: vk::Semaphore,
        value: u64,
        timeout_ms: u64,
    ) -> VkResult<()> {
        self.wait_semaphores(
            &vk::SemaphoreWaitInfo::default().semaphores(&[semaphore]).values(&[value]),
            timeout_ms * 1_000_000,
        )
    }

    /// Submits work, and returns the value that the device's timeline reaches after it.
    pub unsafe fn start(
        &self,
        mask: u32,
        stage: &CStr,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> VkResult<u64> {
        let value = self.submitted.get() + 1;
        self.submitted.set(value);
        self.submit(
            (0, 0),
            self.record(0, mask, stage, record),
            mask,
            &[],
            &[(self.timeline, value)],
        )?;
        Ok(value)
    }

    pub unsafe fn run(&self, mask: u32, record: impl FnOnce(vk::CommandBuffer)) {
        self.wait(self.timeline, self.start(mask, c"draw", record).unwrap(), 60_000).unwrap();
    }

    pub unsafe fn fill(&self, mask: u32, buffer: Buffer, value: u32) {
        self.run(mask, |commands| self.cmd_fill_buffer(commands, buffer.raw, 0, 4, value));
    }

    pub unsafe fn copy(&self, mask: u32, from: Buffer, to: Buffer) {
        self.run(mask, |commands| {
            self.cmd_copy_buffer(commands, from.raw, to.raw, &[vk::BufferCopy::default().size(8)])
        });
    }

    /// The first two words of a buffer, as the GPU with this device index sees them.
    pub unsafe fn read(&self, gpu: u32, buffer: Buffer) -> [u32; 2] {
        let host = self.buffer(HOST);
        self.copy(1 << gpu, buffer, host);
        *self.map_memory(host.memory, 0, SIZE, vk::MemoryMapFlags::empty()).unwrap().cast()
    }

    pub unsafe fn transition(
        &self,
        commands: vk::CommandBuffer,
        image: vk::Image,
        from: vk::ImageLayout,
        to: vk::ImageLayout,
    ) {
        let barriers = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .image(image)
            .subresource_range(WHOLE_IMAGE)
            .old_layout(from)
            .new_layout(to)];
        self.cmd_pipeline_barrier2(
            commands,
            &vk::DependencyInfo::default().image_memory_barriers(&barriers),
        );
    }
}

/// A wait or a signal that the GPU with this device index executes.
pub fn operation_on(
    gpu: u32,
    (semaphore, value): (vk::Semaphore, u64),
) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default()
        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        .semaphore(semaphore)
        .value(value)
        .device_index(gpu)
}

pub fn work_on(mask: u32, commands: vk::CommandBuffer) -> vk::CommandBufferSubmitInfo<'static> {
    vk::CommandBufferSubmitInfo::default().command_buffer(commands).device_mask(mask)
}

pub fn batch<'a>(
    waits: &'a [vk::SemaphoreSubmitInfo],
    work: &'a [vk::CommandBufferSubmitInfo],
    signals: &'a [vk::SemaphoreSubmitInfo],
) -> vk::SubmitInfo2<'a> {
    vk::SubmitInfo2::default()
        .wait_semaphore_infos(waits)
        .command_buffer_infos(work)
        .signal_semaphore_infos(signals)
}

pub const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};
