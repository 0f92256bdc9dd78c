//! Opens GPUs. A linked group is one device with several GPUs; any other card is a device with one.

use std::{
    mem::ManuallyDrop,
    panic::resume_unwind,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use gpu_allocator::{
    AllocationError, AllocationSizes, MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc},
};

use super::{Adapter, AdapterKind, cache::PipelineCache, clock::DeviceClock, pipeline::Pipelines};

/// One GPU of an open device.
#[derive(Clone)]
pub struct Gpu {
    pub(super) device: Arc<Device>,
    /// Its index in the device's group.
    pub(super) index: u32,
}

pub(super) struct Device {
    pub raw: ash::Device,
    pub adapters: Vec<Adapter>,
    pub labels: Option<ext::debug_utils::Device>,
    pub draw_queue: Arc<Queue>,
    pub copy_queue: Arc<Queue>,
    pub compose_queue: Arc<Queue>,
    pub paint_queue: Arc<Queue>,
    pub pipelines: Pipelines,
    pub pipeline_cache: PipelineCache,
    /// One for each GPU.
    pub clocks: Vec<Mutex<DeviceClock>>,
    /// Memory types that may be used: all but those that are mapped and have several instances.
    pub memory_types: u32,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    abandoned: AtomicBool,
}

pub(super) struct Queue {
    pub family: u32,
    pub properties: vk::QueueFamilyProperties,
    pub raw: Mutex<vk::Queue>,
}

/// Opens the adapters, all at once, with the members of a linked group as one device. Each software
/// device gets `software_threads` threads.
pub fn open(adapters: &[&Adapter], software_threads: usize) -> Vec<Result<Gpu>> {
    let mut linked: Vec<Option<Gpu>> = vec![None; adapters.len()];
    let is_first = |at: usize| adapters[..at].iter().all(|other| other.index != adapters[at].index);
    for (at, adapter) in adapters.iter().enumerate() {
        let links = |&other: &usize| {
            let same = adapters[other].group == adapter.group;
            same && is_first(other) && adapters[other].capabilities == adapter.capabilities
        };
        let mut members: Vec<usize> = (0..adapters.len()).filter(links).collect();
        if members.len() < 2 || members[0] != at {
            continue;
        }
        // A swapchain is checked against a device's first GPU, so keep the driver's own order.
        members.sort_by_key(|&member| adapters[member].index);
        match Device::new(members.iter().map(|&member| adapters[member].clone()).collect()) {
            Ok(device) => (0..).zip(members).for_each(|(index, member)| {
                linked[member] = Some(Gpu { device: device.clone(), index });
            }),
            Err(error) => {
                tracing::warn!("{adapter}'s group is opened as separate cards: {error:#}")
            }
        }
    }
    let or_alone = |(gpu, adapter): (Option<Gpu>, &&Adapter)| {
        gpu.map_or_else(|| Gpu::alone(adapter, software_threads), Ok)
    };
    let each = linked.into_iter().zip(adapters);
    // Debian 12's validation layer can crash if devices are made at once.
    if adapters.iter().any(|adapter| adapter.instance.validates) {
        return each.map(or_alone).collect();
    }
    thread::scope(|scope| {
        let threads = Vec::from_iter(each.map(|one| scope.spawn(move || or_alone(one))));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|it| resume_unwind(it)))
            .collect()
    })
}

impl Gpu {
    fn alone(adapter: &Adapter, software_threads: usize) -> Result<Self> {
        let adapter = match adapter.kind {
            AdapterKind::Cpu => adapter.in_own_instance(software_threads)?,
            _ => adapter.clone(),
        };
        Ok(Self { device: Device::new(vec![adapter])?, index: 0 })
    }

    /// A handle on this GPU whose composing does not wait behind its drawing: itself if it has a
    /// second queue, or else a second device. A group stays one device, for its peers' sake.
    pub fn for_composing(&self) -> Result<Self> {
        let has_own_queue = !Arc::ptr_eq(&self.device.paint_queue, &self.device.draw_queue);
        if has_own_queue || self.device.adapters.len() > 1 {
            return Ok(self.clone());
        }
        Self::alone(self.adapter(), 1)
    }

    pub fn adapter(&self) -> &Adapter {
        &self.device.adapters[self.index as usize]
    }

    pub fn is_software(&self) -> bool {
        self.adapter().kind == AdapterKind::Cpu
    }

    pub fn shares_device_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.device, &other.device)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.shares_device_with(other) && self.index == other.index
    }

    /// Whether its device hung, and is no longer waited for.
    pub fn is_abandoned(&self) -> bool {
        self.device.is_abandoned()
    }

    pub fn has_64_bit_atomics(&self) -> bool {
        self.adapter().capabilities.atomics_64
    }

    /// The longest side of a frame that its hardware rasteriser can draw; zero without one.
    pub fn max_raster_side(&self) -> u32 {
        let Adapter { limits, capabilities, .. } = self.adapter();
        let [width, height] = limits.max_viewport_dimensions;
        let sides = [width, height, limits.max_framebuffer_width, limits.max_framebuffer_height];
        sides.into_iter().min().filter(|_| capabilities.rasterizer).unwrap_or(0)
    }

    /// The most bytes in a buffer that shaders read as 16-byte texels.
    pub fn max_texel_bytes(&self) -> u64 {
        let Adapter { limits, capabilities, .. } = self.adapter();
        (u64::from(limits.max_texel_buffer_elements) * 16)
            .min(capabilities.max_allocation)
            .min(1 << 31)
    }

    /// The most bytes in a buffer that shaders write, whatever its texels' size.
    pub fn max_storage_bytes(&self) -> u64 {
        u64::from(self.adapter().limits.max_storage_buffer_range).min(self.max_texel_bytes() / 4)
    }

    /// What the offset of a range that is bound to a shader must be a multiple of.
    pub fn binding_alignment(&self) -> u64 {
        let limits = &self.adapter().limits;
        limits.min_storage_buffer_offset_alignment.max(limits.min_uniform_buffer_offset_alignment)
    }

    /// Bytes of buffers and images that its device holds.
    pub fn allocated_bytes(&self) -> u64 {
        lock(&self.device.allocator).generate_report().total_allocated_bytes
    }
}

impl Device {
    fn new(adapters: Vec<Adapter>) -> Result<Arc<Self>> {
        let first = &adapters[0];
        let instance = &first.instance;
        let plan = QueuePlan::new(first)?;
        let raw = create_device(&adapters, &plan).context("its driver would not open it")?;
        let queue = |family: u32, index| {
            // SAFETY: the plan that the device was created from has this queue.
            let raw = Mutex::new(unsafe { raw.get_device_queue(family, index) });
            Arc::new(Queue { family, properties: first.families[family as usize], raw })
        };
        let draw_queue = queue(plan.main_family, 0);
        let or_draw = |own: Option<Arc<Queue>>| own.unwrap_or_else(|| draw_queue.clone());
        let copy_queue = or_draw(plan.transfer_family.map(|family| queue(family, 0)));
        let paint_queue = or_draw((plan.main_queues > 1).then(|| queue(plan.main_family, 1)));
        // Two queues of one family may take turns, where a transfer queue runs beside drawing. In a
        // group, that one is busy waiting for the peers' pixels.
        let granule = copy_queue.properties.min_image_transfer_granularity;
        let composes_apart = plan.transfer_family.is_some()
            && adapters.len() == 1
            && (granule.width, granule.height) == (1, 1);
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: first.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(32 << 20, 16 << 20),
        })?;
        Ok(Arc::new(Self {
            labels: instance.has_labels.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            compose_queue: if composes_apart { &copy_queue } else { &paint_queue }.clone(),
            copy_queue,
            paint_queue,
            draw_queue,
            pipelines: Pipelines::default(),
            pipeline_cache: PipelineCache::open(&raw, first)?,
            clocks: DeviceClock::all(&adapters, &raw).map(Mutex::new).collect(),
            memory_types: usable_memory_types(&adapters),
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            abandoned: AtomicBool::new(false),
            adapters,
            raw,
        }))
    }

    /// The queue families that share its buffers and canvases, unless one family does everything.
    pub fn sharing_families(&self) -> Option<[u32; 2]> {
        Some([self.draw_queue.family, self.copy_queue.family]).filter(|[one, other]| one != other)
    }

    /// Gives up on a hung device: nothing waits for it again, and what it may still use is leaked.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    /// Waits for all of a queue's work, without a timeout: only for a device known not to be hung.
    pub fn idle(&self, queue: &Queue) {
        if !self.is_abandoned() {
            // SAFETY: the queue is this device's, and locked. A lost device counts as idle.
            let _ = unsafe { self.raw.queue_wait_idle(*lock(&queue.raw)) };
        }
    }

    /// In a group, local memory has an instance on every GPU.
    pub fn allocate(
        &self,
        mut requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        requirements.memory_type_bits &= self.memory_types;
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request =
            AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation = lock(&self.allocator).allocate(&request);
        allocation.with_context(|| {
            format!("cannot allocate {}", indicatif::HumanBytes(requirements.size))
        })
    }

    /// Not on a hung device, whose driver may wait for it first.
    pub fn free(&self, allocation: Allocation) {
        if !self.is_abandoned()
            && let Err(error) = lock(&self.allocator).free(allocation)
        {
            tracing::error!("GPU memory was not freed: {error}");
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.is_abandoned() {
            // Destroying a hung device would block, and its instance must outlive it.
            std::mem::forget(std::mem::take(&mut self.adapters));
            return;
        }
        // SAFETY: every resource and submission holds the device, so it is idle and owns nothing
        // but these. The allocator is not used again.
        unsafe {
            self.pipelines.destroy(&self.raw);
            self.pipeline_cache.close(&self.raw);
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}

/// Whether a call failed for lack of memory, which leaves its device sound.
pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    const SHORTAGES: [vk::Result; 5] = [
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        vk::Result::ERROR_OUT_OF_HOST_MEMORY,
        vk::Result::ERROR_OUT_OF_POOL_MEMORY,
        vk::Result::ERROR_FRAGMENTED_POOL,
        vk::Result::ERROR_TOO_MANY_OBJECTS,
    ];
    // The allocator hides most of Vulkan's codes in text, but its calls cannot lose a device.
    error.is::<AllocationError>() || error.downcast_ref().is_some_and(|it| SHORTAGES.contains(it))
}

/// None of the crate's locks guards state that a panic can leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct QueuePlan {
    main_family: u32,
    main_queues: usize,
    transfer_family: Option<u32>,
}

impl QueuePlan {
    fn new(adapter: &Adapter) -> Result<Self> {
        use vk::QueueFlags as Flags;
        let engines = Flags::GRAPHICS | Flags::COMPUTE;
        let find = |wanted: Flags, among: Flags| {
            let mut families = adapter.families.iter();
            families.position(|family| family.queue_flags & among == wanted).map(|at| at as u32)
        };
        let main = find(engines, engines).or(find(Flags::COMPUTE, engines));
        let main_family = main.context("it has no compute queue")?;
        let video = Flags::VIDEO_DECODE_KHR | Flags::VIDEO_ENCODE_KHR | Flags::OPTICAL_FLOW_NV;
        Ok(Self {
            main_family,
            main_queues: adapter.families[main_family as usize].queue_count.min(2) as usize,
            transfer_family: find(Flags::TRANSFER, Flags::TRANSFER | engines | video),
        })
    }
}

fn create_device(adapters: &[Adapter], plan: &QueuePlan) -> ash::prelude::VkResult<ash::Device> {
    let capabilities = adapters[0].capabilities;
    // Composing comes before drawing, where a driver heeds priorities.
    let priorities = [0.5, 1.0];
    let queues = |family, count: usize| {
        let info = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
        info.queue_priorities(&priorities[..count])
    };
    let mut queue_infos = vec![queues(plan.main_family, plan.main_queues)];
    queue_infos.extend(plan.transfer_family.map(|family| queues(family, 1)));
    let extensions: Vec<_> = [
        (capabilities.host_import, ext::external_memory_host::NAME),
        (capabilities.calibrated_timestamps, ext::calibrated_timestamps::NAME),
        (capabilities.swapchain, khr::swapchain::NAME),
        (capabilities.portability, khr::portability_subset::NAME),
    ]
    .into_iter()
    .filter_map(|(present, name)| present.then_some(name.as_ptr()))
    .collect();

    let v10 = vk::PhysicalDeviceFeatures::default()
        .shader_int64(capabilities.atomics_64)
        .sampler_anisotropy(capabilities.anisotropy)
        .fragment_stores_and_atomics(capabilities.rasterizer);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .timeline_semaphore(true)
        .host_query_reset(true)
        .uniform_buffer_standard_layout(true)
        .shader_buffer_int64_atomics(capabilities.atomics_64)
        .runtime_descriptor_array(capabilities.descriptor_indexing)
        .shader_sampled_image_array_non_uniform_indexing(capabilities.descriptor_indexing)
        .descriptor_binding_variable_descriptor_count(capabilities.descriptor_indexing);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default()
        .synchronization2(true)
        .dynamic_rendering(true);
    let members: Vec<_> = adapters.iter().map(|adapter| adapter.raw).collect();
    let mut group = vk::DeviceGroupDeviceCreateInfo::default().physical_devices(&members);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queue_infos)
        .enabled_extension_names(&extensions)
        .enabled_features(&v10)
        .push_next(&mut v12)
        .push_next(&mut v13);
    if members.len() > 1 {
        info = info.push_next(&mut group);
    }
    // SAFETY: the members are of one group, and only what they offer or 1.3 requires is enabled.
    unsafe { adapters[0].instance.raw.create_device(members[0], &info, None) }
}

/// The allocator maps all host-visible memory, but memory with several instances cannot be mapped.
fn usable_memory_types(adapters: &[Adapter]) -> u32 {
    let Adapter { instance, raw, .. } = &adapters[0];
    // SAFETY: the physical device came from this instance.
    let memory = unsafe { instance.raw.get_physical_device_memory_properties(*raw) };
    let is_unmappable = |kind: &vk::MemoryType| {
        let heap = memory.memory_heaps[kind.heap_index as usize];
        adapters.len() > 1
            && heap.flags.contains(vk::MemoryHeapFlags::MULTI_INSTANCE)
            && kind.property_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE)
    };
    let kinds = memory.memory_types_as_slice().iter().enumerate();
    kinds.filter(|(_, kind)| !is_unmappable(kind)).map(|(bit, _)| 1 << bit).sum()
}
