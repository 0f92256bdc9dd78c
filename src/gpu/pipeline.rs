//! Pipelines, built from the embedded shaders on first use and kept for the device's life.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use anyhow::{Context, Result};
use ash::vk;

use super::{
    Gpu,
    device::lock,
    reflect::{self, Resource},
    shaders::Shaders,
};
use crate::scene::{Filter, Sampler, Wrap};

pub(super) const PUSH_CONSTANT_BYTES: u32 = 32;

/// What a shader is compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    /// The two specialisation constants.
    pub features: u32,
    pub options: u32,
    /// These choose among the variants that the build compiled.
    pub wide_atomics: bool,
    pub descriptor_indexing: bool,
    pub several_pages: bool,
    pub textured: bool,
}

impl Specialization {
    /// The bits follow `SWITCHES` in the build script.
    fn variant(self) -> usize {
        let switches =
            [self.wide_atomics, self.descriptor_indexing, self.several_pages, self.textured];
        (0..).zip(switches).map(|(bit, on)| usize::from(on) << bit).sum()
    }
}

/// A shader, named by its file without the extension, and how to compile it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub shader: &'static str,
    pub specialization: Specialization,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Compute,
    /// Blends premultiplied colour into a target of that format, or has no target.
    Graphics {
        target: Option<vk::Format>,
        cull_back: bool,
    },
}

#[derive(Default)]
pub(super) struct Compiled {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    pub resources: Vec<Resource>,
    pub uses_table: bool,
}

/// With the edition of the shaders that it was built from.
type Key = (Pipeline, Kind, usize);

/// A device's objects that depend on no scene.
#[derive(Default)]
pub(super) struct Pipelines {
    compiled: Mutex<HashMap<Key, Arc<Compiled>>>,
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

impl Compiled {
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
        let indexed = self.adapter().abilities.descriptor_indexing;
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
                is_smooth && self.adapter().abilities.anisotropy && !self.is_software(),
            )
            .max_anisotropy(self.adapter().limits.max_sampler_anisotropy.min(8.0));
        // SAFETY: anisotropy is asked for only where it is enabled, and within its limit.
        let raw = unsafe { self.device.raw.create_sampler(&info, None) }?;
        known.insert(sampler, raw);
        Ok(raw)
    }

    pub(super) fn compiled(&self, pipeline: Pipeline, kind: Kind) -> Result<Arc<Compiled>> {
        let shaders = Shaders::current();
        let key = (pipeline, kind, shaders.edition);
        let mut known = lock(&self.device.pipelines.compiled);
        if let Some(compiled) = known.get(&key) {
            return Ok(compiled.clone());
        }
        let (mut compiled, mut modules) = (Compiled::default(), Vec::new());
        let start = Instant::now();
        let built = self.build(shaders, pipeline, kind, &mut compiled, &mut modules);
        tracing::debug!("compiled {} in {:.1?}", pipeline.shader, start.elapsed());
        // SAFETY: a pipeline does not need its modules, and one that failed was never used.
        unsafe {
            modules
                .into_iter()
                .for_each(|module| self.device.raw.destroy_shader_module(module, None));
            if built.is_err() {
                compiled.destroy(&self.device.raw);
            }
        }
        built.with_context(|| format!("cannot compile the {} shader", pipeline.shader))?;
        Ok(known.entry(key).or_insert(Arc::new(compiled)).clone())
    }

    fn build(
        &self,
        shaders: Shaders,
        Pipeline { shader, specialization }: Pipeline,
        kind: Kind,
        out: &mut Compiled,
        modules: &mut Vec<vk::ShaderModule>,
    ) -> Result<()> {
        use vk::ShaderStageFlags as Stages;
        let (device, cache) = (&self.device.raw, self.device.pipeline_cache.raw);
        let constants = [specialization.features, specialization.options];
        let entries = [0, 1].map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * id,
            size: 4,
        });
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::bytes_of(&constants));
        let files: &[_] = match kind {
            Kind::Compute => &[("comp", Stages::COMPUTE)],
            Kind::Graphics { .. } => &[("vert", Stages::VERTEX), ("frag", Stages::FRAGMENT)],
        };
        let mut stages = Vec::new();
        for &(extension, stage) in files {
            let mut words =
                shaders.words(&format!("{shader}.{extension}"), specialization.variant())?;
            out.uses_table |= reflect::number_bindings(&mut words, &mut out.resources);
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
                .descriptor_type(resource.kind)
                .descriptor_count(resource.count)
                .stage_flags(kind.stages())
        };
        let bindings: Vec<_> = (0..).zip(&out.resources).map(binding).collect();
        let push =
            [vk::PushConstantRange::default().stage_flags(kind.stages()).size(PUSH_CONSTANT_BYTES)];
        // SAFETY: the layouts follow from the shaders, and each structure outlives its call.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            out.set_layout = device.create_descriptor_set_layout(&info, None)?;
            let mut sets = vec![out.set_layout];
            sets.extend(out.uses_table.then(|| self.table_layout()).transpose()?);
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&push);
            out.layout = device.create_pipeline_layout(&info, None)?;
            let created = match kind {
                Kind::Compute => {
                    let info = vk::ComputePipelineCreateInfo::default()
                        .stage(stages[0])
                        .layout(out.layout);
                    device.create_compute_pipelines(cache, &[info], None)
                }
                Kind::Graphics { target, cull_back } => {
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

impl Kind {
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
