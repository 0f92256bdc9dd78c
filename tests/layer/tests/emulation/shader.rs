//! A compute shader that copies the first word of a texel buffer into a storage buffer.

use crate::vulkan::{Buffer, Device};
use ash::vk::{self, DescriptorType as Type};
use spirv::{
    AddressingModel, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass,
};

/// Assembled here, as it is shorter than the set-up of a compiler.
fn code() -> Vec<u32> {
    let [
        main,
        void,
        signature,
        uint,
        uvec4,
        zero,
        texels,
        texels_ptr,
        input,
        block,
        block_ptr,
        uint_ptr,
        output,
        label,
        image,
        texel,
        word,
        target,
        bound,
    ] = std::array::from_fn(|index| index as u32 + 1);
    let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0300, 0, bound, 0];
    macro_rules! assemble {
        ($($op:ident $($operand:expr),*;)*) => {$(
            let operands: &[u32] = &[$($operand as u32),*];
            words.push((operands.len() as u32 + 1) << 16 | Op::$op as u32);
            words.extend(operands);
        )*};
    }
    assemble! {
        Capability Capability::Shader;
        Capability Capability::SampledBuffer;
        MemoryModel AddressingModel::Logical, MemoryModel::GLSL450;
        EntryPoint ExecutionModel::GLCompute, main, u32::from_le_bytes(*b"main"), 0;
        ExecutionMode main, ExecutionMode::LocalSize, 1, 1, 1;
        Decorate input, Decoration::DescriptorSet, 0;
        Decorate input, Decoration::Binding, 0;
        Decorate output, Decoration::DescriptorSet, 0;
        Decorate output, Decoration::Binding, 1;
        Decorate block, Decoration::Block;
        MemberDecorate block, 0, Decoration::Offset, 0;
        TypeVoid void;
        TypeFunction signature, void;
        TypeInt uint, 32, 0;
        TypeVector uvec4, uint, 4;
        Constant uint, zero, 0;
        TypeImage texels, uint, Dim::DimBuffer, 0, 0, 0, 1, 0;
        TypeStruct block, uint;
        TypePointer texels_ptr, StorageClass::UniformConstant, texels;
        TypePointer block_ptr, StorageClass::StorageBuffer, block;
        TypePointer uint_ptr, StorageClass::StorageBuffer, uint;
        Variable texels_ptr, input, StorageClass::UniformConstant;
        Variable block_ptr, output, StorageClass::StorageBuffer;
        Function void, main, 0, signature;
        Label label;
        Load texels, image, input;
        ImageFetch uvec4, texel, image, zero;
        CompositeExtract uint, word, texel, 0;
        AccessChain uint_ptr, target, output, zero;
        Store target, word;
        Return;
        FunctionEnd;
    }
    words
}

pub unsafe fn dispatch(device: &Device, mask: u32, input: Buffer, output: Buffer) {
    let types = [Type::UNIFORM_TEXEL_BUFFER, Type::STORAGE_BUFFER];
    let bindings = [0, 1].map(|index| {
        let binding = vk::DescriptorSetLayoutBinding::default().binding(index).descriptor_count(1);
        binding.descriptor_type(types[index as usize]).stage_flags(vk::ShaderStageFlags::COMPUTE)
    });
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let set_layouts = [device.own(
        device.create_descriptor_set_layout(&info, None),
        ash::Device::destroy_descriptor_set_layout,
    )];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
    let layout = device
        .own(device.create_pipeline_layout(&info, None), ash::Device::destroy_pipeline_layout);
    let module =
        device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code()), None);
    let module = device.own(module, ash::Device::destroy_shader_module);
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(module)
        .name(c"main");
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    let pipeline =
        device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0];
    device.own(Ok(pipeline), ash::Device::destroy_pipeline);

    let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    let pool = device
        .own(device.create_descriptor_pool(&info, None), ash::Device::destroy_descriptor_pool);
    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
    let sets = device.allocate_descriptor_sets(&info).unwrap();
    let info =
        vk::BufferViewCreateInfo::default().buffer(input.raw).format(vk::Format::R32_UINT).range(4);
    let views =
        [device.own(device.create_buffer_view(&info, None), ash::Device::destroy_buffer_view)];
    let buffers = [vk::DescriptorBufferInfo::default().buffer(output.raw).range(4)];
    let write = |index| {
        vk::WriteDescriptorSet::default()
            .dst_set(sets[0])
            .dst_binding(index)
            .descriptor_type(types[index as usize])
    };
    device.update_descriptor_sets(
        &[write(0).texel_buffer_view(&views), write(1).buffer_info(&buffers)],
        &[],
    );

    device.run(mask, |commands| {
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(
            commands,
            vk::PipelineBindPoint::COMPUTE,
            layout,
            0,
            &sets,
            &[],
        );
        device.cmd_dispatch(commands, 1, 1, 1);
    });
    device.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty()).unwrap();
}
