//! Finds the machine's GPUs and what each can do.

use std::{
    ffi::CStr,
    fmt,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use ash::{ext, khr, vk};
use serde::Serialize;

use super::{
    host::{Host, Listed, MissingDriver, PciAddress, Vendor, uuid_text},
    instance::{Instance, NO_DRIVER},
};
use crate::{Error, ErrorKind};

/// In order of preference as the primary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AdapterKind {
    Discrete,
    Integrated,
    Virtual,
    Other,
    Cpu,
}

/// A physical device, as discovery lists it.
#[derive(Clone)]
pub struct Adapter {
    pub index: usize,
    pub name: String,
    pub kind: AdapterKind,
    pub driver: String,
    /// In the form that `nvidia-smi` prints.
    pub uuid: Option<String>,
    pub pci: Option<PciAddress>,
    /// GPUs in one group are linked.
    pub group: usize,
    /// Bytes in its largest local heap.
    pub memory: u64,
    /// What it lacks of the baseline, if anything.
    pub lacks: Option<&'static str>,
    /// An earlier entry for the same card, from another driver.
    pub same_card_as: Option<usize>,
    /// Why `CUDA_VISIBLE_DEVICES` or its like keeps it from this process, to follow its name.
    pub hidden: Option<String>,
    pub(super) instance: Arc<Instance>,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) capabilities: Capabilities,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) families: Vec<vk::QueueFamilyProperties>,
    /// Vendor, model, driver and driver version.
    model: [u32; 4],
    cache_uuid: [u8; 16],
    /// Where it is plugged in. UUIDs will not do: different devices can share one.
    address: Option<[u32; 4]>,
}

/// What a GPU offers beyond the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Capabilities {
    pub atomics_64: bool,
    pub descriptor_indexing: bool,
    pub anisotropy: bool,
    /// It has a graphics queue, and its fragment shaders can write buffers.
    pub rasterizer: bool,
    pub host_import: bool,
    pub calibrated_timestamps: bool,
    pub swapchain: bool,
    pub portability: bool,
    pub max_allocation: u64,
}

/// Lists every GPU of every device group. `validate` turns on Vulkan validation, under which any
/// error aborts the process.
pub fn discover(validate: bool) -> Result<Vec<Adapter>> {
    let found = Instance::new(validate, 1).and_then(|instance| {
        let adapters = list(&instance)?;
        ensure!(!adapters.is_empty(), NO_DRIVER);
        Ok(adapters)
    });
    let mut adapters = found.map_err(|error| no_gpu(&format!("{error:#}"), &[]))?;
    let reasons = Host::current().reasons_to_hide(&as_listed(&adapters));
    adapters.iter_mut().zip(reasons).for_each(|(adapter, reason)| adapter.hidden = reason);
    Ok(adapters)
}

/// The machine's cards that are not among `adapters`, and what each lacks. Linux only.
pub fn missing_drivers(adapters: &[Adapter]) -> Vec<MissingDriver> {
    Host::current().missing_drivers(&as_listed(adapters))
}

/// As [`missing_drivers`], for a message. Cards that lack the same things are told of once.
pub(super) fn describe_missing_drivers(adapters: &[Adapter]) -> Vec<String> {
    let mut missing = missing_drivers(adapters);
    missing.dedup_by(|one, other| one.causes == other.causes);
    missing.iter().map(MissingDriver::to_string).collect()
}

/// An error that goes on to say why any card is not among `adapters`.
pub(super) fn no_gpu(message: &str, adapters: &[Adapter]) -> Error {
    let parts = [vec![message.to_owned()], describe_missing_drivers(adapters)];
    Error::new(ErrorKind::NoGpu, parts.concat().join("; "))
}

fn as_listed(adapters: &[Adapter]) -> Vec<Listed> {
    let listed = |adapter: &Adapter| Listed {
        vendor: Vendor::from_pci_id(adapter.model[0]).filter(|_| adapter.kind != AdapterKind::Cpu),
        device_id: adapter.model[1],
        pci: adapter.pci,
        uuid: adapter.uuid.clone(),
    };
    adapters.iter().map(listed).collect()
}

fn list(instance: &Arc<Instance>) -> Result<Vec<Adapter>> {
    let mut adapters: Vec<Adapter> = Vec::new();
    for (group, members) in instance.groups.iter().enumerate() {
        for &raw in members {
            let mut adapter = Adapter::query(instance, raw, adapters.len(), group)?;
            let is_twin =
                |other: &&Adapter| other.lacks.is_none() && other.address == adapter.address;
            adapter.same_card_as =
                adapter.address.and(adapters.iter().find(is_twin)).map(|a| a.index);
            adapters.push(adapter);
        }
    }
    Ok(adapters)
}

impl Adapter {
    /// Whether both give the same bytes for the same frame.
    pub fn is_like(&self, other: &Self) -> bool {
        self.model == other.model
    }

    /// The same for GPUs that can share compiled pipelines.
    pub(super) fn cache_key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.model, self.cache_uuid))
    }

    /// Datacentre cards have almost no graphics units.
    pub fn prefers_compute(&self) -> bool {
        const DATACENTRE: [&str; 12] = [
            "A30", "A100", "A800", "H20", "H100", "H200", "H800", "GH200", "B200", "B300", "GB200",
            "Instinct",
        ];
        let mut words = self.name.split(|c: char| !c.is_alphanumeric());
        self.kind == AdapterKind::Cpu
            || !self.capabilities.rasterizer
            || words.any(|word| DATACENTRE.contains(&word))
    }

    /// This software device in an instance of its own. Those in one instance share a lock.
    pub(super) fn in_own_instance(&self, threads: usize) -> Result<Self> {
        let listed = list(&Instance::new(self.instance.validates, threads)?)?;
        listed.into_iter().nth(self.index).context("the list of GPUs changed; try again")
    }

    fn query(
        instance: &Arc<Instance>,
        raw: vk::PhysicalDevice,
        index: usize,
        group: usize,
    ) -> Result<Self> {
        // SAFETY: `raw` came from this instance.
        let (basic, memory, families, extensions) = unsafe {
            (
                instance.raw.get_physical_device_properties(raw),
                instance.raw.get_physical_device_memory_properties(raw),
                instance.raw.get_physical_device_queue_family_properties(raw),
                instance.raw.enumerate_device_extension_properties(raw)?,
            )
        };
        let has = |name: &CStr| extensions.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
        let heaps = memory.memory_heaps_as_slice().iter();
        let local = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let mut adapter = Self {
            index,
            name: text(basic.device_name_as_c_str().ok()),
            kind: match basic.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
                vk::PhysicalDeviceType::VIRTUAL_GPU => AdapterKind::Virtual,
                vk::PhysicalDeviceType::CPU => AdapterKind::Cpu,
                _ => AdapterKind::Other,
            },
            driver: String::new(),
            uuid: None,
            pci: None,
            group,
            memory: local.map(|heap| heap.size).max().unwrap_or(0),
            lacks: Some("Vulkan 1.3"),
            same_card_as: None,
            hidden: None,
            instance: instance.clone(),
            raw,
            capabilities: Capabilities {
                host_import: has(ext::external_memory_host::NAME),
                calibrated_timestamps: has(ext::calibrated_timestamps::NAME),
                swapchain: instance.has_surfaces && has(khr::swapchain::NAME),
                portability: has(khr::portability_subset::NAME),
                ..Default::default()
            },
            limits: basic.limits,
            families,
            model: [basic.vendor_id, basic.device_id, 0, basic.driver_version],
            cache_uuid: basic.pipeline_cache_uuid,
            address: None,
        };
        if basic.api_version >= vk::API_VERSION_1_2 {
            adapter.query_identity(has(ext::pci_bus_info::NAME));
        }
        if basic.api_version >= vk::API_VERSION_1_3 {
            adapter.query_features();
        }
        Ok(adapter)
    }

    fn query_identity(&mut self, has_pci: bool) {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut all =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if has_pci {
            all = all.push_next(&mut pci);
        }
        // SAFETY: the device has Vulkan 1.2, and the extension if its structure is chained.
        unsafe { self.instance.raw.get_physical_device_properties2(self.raw, &mut all) };
        let (name, info) = (v12.driver_name_as_c_str().ok(), v12.driver_info_as_c_str().ok());
        self.driver = format!("{} {}", text(name), text(info));
        self.model[2] = v12.driver_id.as_raw() as u32;
        self.capabilities.max_allocation = v11.max_memory_allocation_size;
        let [low, high]: [u32; 2] = bytemuck::cast(v11.device_luid);
        let luid =
            (v11.device_luid_valid == vk::TRUE).then_some([low, high, v11.device_node_mask, !0]);
        let slot =
            has_pci.then_some([pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function]);
        self.address = luid.or(slot);
        self.pci = slot.map(|[domain, bus, device, function]| PciAddress {
            domain,
            bus,
            device,
            function,
        });
        self.uuid = Some(uuid_text(v11.device_uuid));
    }

    fn query_features(&mut self) {
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut v12);
        // SAFETY: the device has Vulkan 1.3.
        unsafe { self.instance.raw.get_physical_device_features2(self.raw, &mut all) };
        let v10 = all.features;
        let on = |features: &[vk::Bool32]| features.iter().all(|&feature| feature == vk::TRUE);
        let queue = |flags| self.families.iter().any(|family| family.queue_flags.contains(flags));
        self.capabilities = Capabilities {
            atomics_64: on(&[v10.shader_int64, v12.shader_buffer_int64_atomics]),
            descriptor_indexing: on(&[
                v12.runtime_descriptor_array,
                v12.shader_sampled_image_array_non_uniform_indexing,
                v12.descriptor_binding_variable_descriptor_count,
            ]),
            anisotropy: on(&[v10.sampler_anisotropy]),
            rasterizer: on(&[v10.fragment_stores_and_atomics])
                && queue(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE),
            ..self.capabilities
        };
        let limits = &self.limits;
        let baseline = [
            ("a compute queue", queue(vk::QueueFlags::COMPUTE)),
            ("texel buffers of 2^26 elements", limits.max_texel_buffer_elements >= 1 << 26),
            (
                "16 storage buffers in a shader",
                limits.max_per_stage_descriptor_storage_buffers >= 16,
            ),
            ("32 sampled images in a shader", limits.max_per_stage_descriptor_sampled_images >= 32),
        ];
        self.lacks = baseline.into_iter().find(|(_, present)| !present).map(|(what, _)| what);
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "GPU {} ({})", self.index, self.name)
    }
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
