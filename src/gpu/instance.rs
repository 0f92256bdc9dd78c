//! The Vulkan instance, with validation when asked for.

use std::{
    env,
    ffi::{CStr, CString, c_void},
    sync::{
        Arc, LazyLock, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, anyhow, ensure};
use ash::{ext, khr, vk};
use raw_window_handle::RawDisplayHandle;

pub(super) const NO_DRIVER: &str = "no Vulkan driver was found; install your GPU's driver or, \
    to draw on the CPU, lavapipe (on Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)";

const NO_LOADER: &str = "no Vulkan driver can be found without the Vulkan loader, which is missing; \
    install it (on Debian and Ubuntu: apt install libvulkan1, and mesa-vulkan-drivers to draw on the CPU)";

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Enabled where present, so that an instance can serve a window that does not exist yet.
const OPTIONAL_EXTENSIONS: [&CStr; 8] = [
    ext::debug_utils::NAME,
    khr::portability_enumeration::NAME,
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    ext::metal_surface::NAME,
];

// SAFETY: the Vulkan loader's initialisers are sound to run, and it is never unloaded.
static ENTRY: LazyLock<Option<ash::Entry>> = LazyLock::new(|| unsafe { ash::Entry::load() }.ok());

static MAY_SET_ENVIRONMENT: AtomicBool = AtomicBool::new(false);

/// Lets engines give each software device its share of the cores. Without this call, each one starts
/// a thread for every core, or as many as `LP_NUM_THREADS` says.
///
/// # Safety
/// Lavapipe's only control is that variable, so [`Engine::new`](crate::split::Engine::new) will then
/// set it. No other thread may read or write the environment meanwhile, except through [`std::env`].
pub unsafe fn share_cores_among_software_devices() {
    MAY_SET_ENVIRONMENT.store(true, Ordering::Relaxed);
}

pub(super) struct Instance {
    pub entry: &'static ash::Entry,
    pub raw: ash::Instance,
    pub groups: Vec<Vec<vk::PhysicalDevice>>,
    /// Those of the optional ones that are enabled.
    extensions: Vec<&'static CStr>,
    pub has_labels: bool,
    pub has_surfaces: bool,
    pub validates: bool,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
}

impl Instance {
    /// Any software device in the instance draws on `software_threads` threads, if the host allows.
    pub fn new(validate: bool, software_threads: usize) -> Result<Arc<Self>> {
        static ENVIRONMENT: Mutex<()> = Mutex::new(());
        let _guard = ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
        // With no pool, lavapipe draws on its queue's own thread.
        let pool = if software_threads == 1 { 0 } else { software_threads };
        if MAY_SET_ENVIRONMENT.load(Ordering::Relaxed) {
            // SAFETY: the host has vouched for its own threads. Lavapipe reads this while devices
            // are enumerated, which the lock covers, and the first call adds the variable before
            // any driver has started a thread; later ones only swap its value.
            unsafe { env::set_var("LP_NUM_THREADS", pool.to_string()) };
        }

        let mut instance = Self::create(ENTRY.as_ref().context(NO_LOADER)?, validate)?;
        instance.groups = instance.enumerate_groups().map_err(|_| anyhow!(NO_DRIVER))?;
        Ok(Arc::new(instance))
    }

    fn create(entry: &'static ash::Entry, validates: bool) -> Result<Self> {
        let layers = layers(entry, validates)?;
        // SAFETY: the call takes no handles.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        let has = |name| offered.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
        let extensions = Vec::from_iter(OPTIONAL_EXTENSIONS.into_iter().filter(|&name| has(name)));
        let mut extension_names = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
        extension_names.extend(validates.then_some(ext::validation_features::NAME.as_ptr()));

        let application = vk::ApplicationInfo::default()
            .application_name(c"splitframe")
            .api_version(vk::API_VERSION_1_3);
        let layer_names: Vec<_> = layers.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layer_names)
            .enabled_extension_names(&extension_names);
        if has(khr::portability_enumeration::NAME) {
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let synchronization = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&synchronization);
        if validates {
            info = info.push_next(&mut checks);
        }
        // SAFETY: everything that `info` points to outlives the call.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|error| match error {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => anyhow!(NO_DRIVER),
            _ => anyhow!("Vulkan did not start ({error}); check the driver with `vulkaninfo`"),
        })?;
        let (has_labels, has_surfaces) = (has(ext::debug_utils::NAME), has(khr::surface::NAME));
        let groups = Vec::new();
        let mut instance = Self {
            entry,
            raw,
            groups,
            extensions,
            has_labels,
            has_surfaces,
            validates,
            messenger: None,
        };
        if validates {
            instance.stop_on_errors()?;
        }
        Ok(instance)
    }

    /// Whether its drivers can make a surface on this kind of display. Trying without would panic.
    pub fn serves(&self, display: RawDisplayHandle) -> Result<bool> {
        let needed = ash_window::enumerate_required_extensions(display)?;
        // SAFETY: these are static, terminated strings.
        Ok(needed.iter().all(|&name| self.extensions.contains(&unsafe { CStr::from_ptr(name) })))
    }

    fn stop_on_errors(&mut self) -> Result<()> {
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(abort_with_message));
        // SAFETY: the validation layer provides the extension, and the callback uses no state.
        self.messenger = Some(unsafe { self.debug().create_debug_utils_messenger(&info, None) }?);
        Ok(())
    }

    fn enumerate_groups(&self) -> ash::prelude::VkResult<Vec<Vec<vk::PhysicalDevice>>> {
        // SAFETY: the instance is live, and the list has the length that it asked for.
        let groups = unsafe {
            let count = self.raw.enumerate_physical_device_groups_len()?;
            let mut groups = vec![vk::PhysicalDeviceGroupProperties::default(); count];
            self.raw.enumerate_physical_device_groups(&mut groups)?;
            groups
        };
        Ok(groups.iter().map(|group| group.physical_devices_as_slice().to_vec()).collect())
    }

    fn debug(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(self.entry, &self.raw)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device and surface holds the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

/// Validation, then those in `SPLITFRAME_LAYERS`. Only naming them here fixes their order.
fn layers(entry: &ash::Entry, validate: bool) -> Result<Vec<CString>> {
    let mut layers = Vec::from_iter(validate.then(|| VALIDATION_LAYER.to_owned()));
    for name in env::var("SPLITFRAME_LAYERS").unwrap_or_default().split_terminator(',') {
        layers.push(CString::new(name)?);
    }
    for layer in &layers {
        // SAFETY: the call takes no handles.
        let installed = unsafe { entry.enumerate_instance_layer_properties() }?;
        ensure!(
            installed.iter().any(|found| found.layer_name_as_c_str() == Ok(layer)),
            "the Vulkan layer {layer:?} is not installed; install it, or unset \
             SPLITFRAME_VALIDATE and SPLITFRAME_LAYERS"
        );
    }
    Ok(layers)
}

unsafe extern "system" fn abort_with_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes a valid pointer that lasts for this call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    // Past the test harness's capture, and without exit handlers: the layer holds its locks.
    let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{message}\n"));
    std::process::abort()
}
