//! Pipelines, built from the embedded shaders on first use and kept for the device's life.

use std::{
    collections::HashMap,
    io::Cursor,
    sync::{Arc, Mutex, OnceLock},
    thread,
    time::Instant,
};

use anyhow::{Context, Result};
use ash::vk;

use super::{
    Call, Gpu, Resource,
    call::{PUSH_CONSTANT_BYTES, Specialization},
    device::lock,
    programs::{Program, Programs},
};
use crate::scene::{Filter, Sampler, Wrap};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PipelineKind {
    Compute,
    /// Blends premultiplied colour into a target of that format, or has no target.
    Graphics {
        target: Option<vk::Format>,
        cull_back: bool,
    },
}

#[derive(Default)]
pub(super) struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
}

/// With the edition of the shaders that it was built from.
type Key = (Specialization, PipelineKind, usize);

/// A device's objects that depend on no scene.
#[derive(Default)]
pub(super) struct Pipelines {
    compiled: Mutex<HashMap<Key, Arc<Pipeline>>>,
    samplers: Mutex<HashMap<Sampler, vk::Sampler>>,
    table_layout: OnceLock<Result<vk::DescriptorSetLayout, vk::Result>>,
}

impl Pipelines {
    /// # Safety
    /// They must be `device`'s, and none may be used again.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            lock(&self.compiled).values().for_each(|compiled| compiled.destroy(device));
            lock(&self.samplers).values().for_each(|&raw| device.destroy_sampler(raw, None));
            if let Some(&Ok(layout)) = self.table_layout.get() {
                device.destroy_descriptor_set_layout(layout, None);
            }
        }
    }
}

impl Pipeline {
    /// # Safety
    /// As for [`Pipelines::destroy`].
    unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise; null handles are ignored.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

impl Gpu {
    /// The most entries in an image table; zero without descriptor indexing.
    pub fn image_table_capacity(&self) -> usize {
        // Leaves room for a shader's other resources, which count towards the same limits.
        const RESERVED: u32 = 48;
        let limits = &self.adapter().limits;
        let limit = [
            limits.max_per_stage_descriptor_samplers,
            limits.max_per_stage_descriptor_sampled_images,
            limits.max_descriptor_set_samplers,
            limits.max_descriptor_set_sampled_images,
            limits.max_per_stage_resources,
            1 << 14,
        ];
        let indexed = self.adapter().capabilities.descriptor_indexing;
        limit.into_iter().min().filter(|_| indexed).unwrap_or(0).saturating_sub(RESERVED) as usize
    }

    pub(super) fn table_layout(&self) -> Result<vk::DescriptorSetLayout> {
        let create = || {
            let bindings = [vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
                .descriptor_count(self.image_table_capacity() as u32)
                .stage_flags(vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT)];
            let variable = [vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT];
            let mut flags =
                vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&variable);
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .bindings(&bindings)
                .push_next(&mut flags);
            // SAFETY: tables are used only where descriptor indexing is enabled.
            unsafe { self.device.raw.create_descriptor_set_layout(&info, None) }
        };
        Ok((*self.device.pipelines.table_layout.get_or_init(create))?)
    }

    pub(super) fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler> {
        let mut known = lock(&self.device.pipelines.samplers);
        if let Some(&raw) = known.get(&sampler) {
            return Ok(raw);
        }
        let filter = |filter| match filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let [wrap_u, wrap_v] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        });
        let is_smooth = sampler == Sampler { wrap: sampler.wrap, ..Sampler::default() };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(sampler.magnify))
            .min_filter(filter(sampler.minify))
            .mipmap_mode(match sampler.mipmap {
                Some(Filter::Linear) => vk::SamplerMipmapMode::LINEAR,
                _ => vk::SamplerMipmapMode::NEAREST,
            })
            // A quarter keeps to the first level, yet still tells minifying from magnifying.
            .max_lod(if sampler.mipmap.is_some() { vk::LOD_CLAMP_NONE } else { 0.25 })
            .address_mode_u(wrap_u)
            .address_mode_v(wrap_v)
            .anisotropy_enable(
                is_smooth && self.adapter().capabilities.anisotropy && !self.is_software(),
            )
            .max_anisotropy(self.adapter().limits.max_sampler_anisotropy.min(8.0));
        // SAFETY: anisotropy is asked for only where it is enabled, and within its limit.
        let raw = unsafe { self.device.raw.create_sampler(&info, None) }?;
        known.insert(sampler, raw);
        Ok(raw)
    }

    /// Builds the compute pipelines that these calls lack, on all cores. Errors wait for the calls.
    pub fn prepare_pipelines<'a>(&self, calls: impl Iterator<Item = &'a Call>) {
        let edition = Programs::current().edition;
        let mut missing = HashMap::new();
        for call in calls {
            if !lock(&self.device.pipelines.compiled).contains_key(&(
                call.shader.clone(),
                PipelineKind::Compute,
                edition,
            )) {
                missing.insert(&call.shader, call);
            }
        }
        // Debian 12's validation layer is not safe to call from many threads.
        if missing.len() < 2 || self.adapter().instance.validates {
            return;
        }
        // Rayon's threads may be busy for seconds with the next scene.
        let threads = thread::available_parallelism().map_or(1, usize::from).min(missing.len());
        let missing = Mutex::new(missing.into_values());
        let next = || lock(&missing).next();
        let build_all = || {
            std::iter::from_fn(next)
                .for_each(|call| drop(self.pipeline(call, PipelineKind::Compute)))
        };
        thread::scope(|scope| {
            (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, build_all)));
            build_all();
        });
    }

    pub(super) fn pipeline(&self, call: &Call, kind: PipelineKind) -> Result<Arc<Pipeline>> {
        let programs = Programs::current();
        let (key, program) =
            ((call.shader.clone(), kind, programs.edition), programs.all[call.shader.program]);
        if let Some(compiled) = lock(&self.device.pipelines.compiled).get(&key) {
            return Ok(compiled.clone());
        }
        let (mut compiled, mut modules) = (Pipeline::default(), Vec::new());
        let start = Instant::now();
        let built = self.build(program, call, kind, &mut compiled, &mut modules);
        tracing::debug!("compiled {} in {:.1?}", program.name, start.elapsed());
        let mut known = lock(&self.device.pipelines.compiled);
        // SAFETY: a pipeline does not need its modules. One that failed, or that another GPU of the
        // group has built meanwhile, was never used.
        unsafe {
            modules
                .into_iter()
                .for_each(|module| self.device.raw.destroy_shader_module(module, None));
            if built.is_err() || known.contains_key(&key) {
                compiled.destroy(&self.device.raw);
            }
        }
        built.with_context(|| format!("cannot compile the {} shader", program.name))?;
        Ok(known.entry(key).or_insert(Arc::new(compiled)).clone())
    }

    fn build(
        &self,
        program: Program,
        call: &Call,
        kind: PipelineKind,
        out: &mut Pipeline,
        modules: &mut Vec<vk::ShaderModule>,
    ) -> Result<()> {
        use vk::ShaderStageFlags as Stages;
        let (device, cache) = (&self.device.raw, self.device.pipeline_cache.raw);
        let Specialization { variant, constants, .. } = &call.shader;
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries = Vec::from_iter((0..constants.len() as u32).map(entry));
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(constants));
        let wanted: &[_] = match kind {
            PipelineKind::Compute => &[Stages::COMPUTE],
            PipelineKind::Graphics { .. } => &[Stages::VERTEX, Stages::FRAGMENT],
        };
        let mut stages = Vec::new();
        for (&stage, code) in wanted.iter().zip(program.variants[*variant]) {
            let words = ash::util::read_spv(&mut Cursor::new(code))?;
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            // SAFETY: the build compiled this SPIR-V, and the variant uses only enabled features.
            let module = unsafe { device.create_shader_module(&info, None) }?;
            modules.push(module);
            let info = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module);
            stages.push(info.name(c"main").specialization_info(&constants));
        }

        let binding = |(number, resource): (u32, &Resource)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(resource.descriptor_type())
                .descriptor_count(resource.buffers().0.len().max(1) as u32)
                .stage_flags(kind.stages())
        };
        let bindings: Vec<_> = (0..).zip(&call.resources).map(binding).collect();
        let push =
            [vk::PushConstantRange::default().stage_flags(kind.stages()).size(PUSH_CONSTANT_BYTES)];
        // SAFETY: the layouts follow from the shaders, and each structure outlives its call.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            out.set_layout = device.create_descriptor_set_layout(&info, None)?;
            let mut sets = vec![out.set_layout];
            sets.extend(call.image_table.as_ref().map(|_| self.table_layout()).transpose()?);
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&push);
            out.layout = device.create_pipeline_layout(&info, None)?;
            let created = match kind {
                PipelineKind::Compute => {
                    let info = vk::ComputePipelineCreateInfo::default()
                        .stage(stages[0])
                        .layout(out.layout);
                    device.create_compute_pipelines(cache, &[info], None)
                }
                PipelineKind::Graphics { target, cull_back } => {
                    let info = vk::GraphicsPipelineCreateInfo::default()
                        .stages(&stages)
                        .layout(out.layout);
                    with_fixed_state(info, target, cull_back, |info| {
                        device.create_graphics_pipelines(cache, &[info], None)
                    })
                }
            };
            out.raw = created.map_err(|(_, error)| error)?[0];
        }
        Ok(())
    }
}

impl PipelineKind {
    pub fn stages(self) -> vk::ShaderStageFlags {
        match self {
            Self::Compute => vk::ShaderStageFlags::COMPUTE,
            Self::Graphics { .. } => vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT,
        }
    }
}

fn with_fixed_state<T>(
    info: vk::GraphicsPipelineCreateInfo,
    target: Option<vk::Format>,
    cull_back: bool,
    create: impl FnOnce(vk::GraphicsPipelineCreateInfo) -> T,
) -> T {
    let premultiplied = vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let blending = target.map(|_| premultiplied);
    let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
    let culling = if cull_back { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
    create(
        info.vertex_input_state(&Default::default())
            .input_assembly_state(
                &vk::PipelineInputAssemblyStateCreateInfo::default()
                    .topology(vk::PrimitiveTopology::TRIANGLE_LIST),
            )
            .viewport_state(
                &vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1),
            )
            .rasterization_state(
                &vk::PipelineRasterizationStateCreateInfo::default()
                    .cull_mode(culling)
                    .line_width(1.0),
            )
            .multisample_state(
                &vk::PipelineMultisampleStateCreateInfo::default()
                    .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            )
            .color_blend_state(
                &vk::PipelineColorBlendStateCreateInfo::default().attachments(blending.as_slice()),
            )
            .dynamic_state(&vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic))
            .push_next(
                &mut vk::PipelineRenderingCreateInfo::default()
                    .color_attachment_formats(target.as_slice()),
            ),
    )
}
