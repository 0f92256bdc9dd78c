//! Turns a graph into commands.

use anyhow::Result;

use super::{
    binder::{Binder, Binding},
    builder::{Action, Graph, Node, Source},
    memory::{Contents, ListCounts},
};
use crate::{
    gpu::{Buffer, Call, Commands, Draw, Groups, Memory, Resource},
    timing::Pass,
};

impl Graph<'_> {
    /// `commands` places a barrier wherever a node uses what an earlier one wrote, or the reverse.
    pub fn execute(mut self, commands: &mut Commands, counts: &mut ListCounts) -> Result<()> {
        let stride = self.memory.header_stride();
        let mut bytes = vec![0; self.counters.len() * stride as usize];
        for (counter, place) in self.counters.iter().zip(bytes.chunks_mut(stride as usize)) {
            place[..size_of_val(&counter.header)]
                .copy_from_slice(bytemuck::bytes_of(&counter.header));
        }
        let headers = self.upload::<u32>(&bytemuck::pod_collect_to_vec(&bytes)).index;
        let buffers = self.allocate()?;
        let headers = &buffers[headers];
        let header = |counter: usize| counter as u64 * stride;

        let whole = |buffer: usize| 0..buffers[buffer].size();
        let resource = |binding: &Binding| match *binding {
            Binding::Texels(ref some) => Resource::Texels(buffers[some.clone()].to_vec()),
            Binding::StorageTexels(ref some) => {
                Resource::StorageTexels(buffers[some.clone()].to_vec())
            }
            Binding::Uniform(index) => Resource::Uniform(buffers[index].clone(), whole(index)),
            Binding::Storage(index) => Resource::Storage(buffers[index].clone(), whole(index)),
            Binding::ReadHeader(at) => {
                Resource::Uniform(headers.clone(), header(at)..header(at + 1))
            }
            Binding::WrittenHeader(at) => {
                Resource::Storage(headers.clone(), header(at)..header(at + 1))
            }
        };
        let call = |Node { timer, binder, action }| {
            let Binder { shader, bindings, push_constants, uses_image_table, .. } = binder;
            let image_table = self.image_table.clone().filter(|_| uses_image_table);
            (
                timer,
                action,
                Call {
                    shader,
                    resources: bindings.iter().map(resource).collect(),
                    image_table,
                    push_constants,
                },
            )
        };
        let nodes = Vec::from_iter(std::mem::take(&mut self.nodes).into_iter().map(call));
        let dispatches =
            nodes.iter().filter(|it| matches!(it.1, Action::Dispatch(_) | Action::DispatchOver(_)));
        self.memory.gpu.prepare_pipelines(dispatches.map(|(.., call)| call));

        let mut running = Pass::Tiles;
        commands.pass(running);
        self.initialize(commands, &buffers)?;
        for (timer, action, call) in nodes {
            if std::mem::replace(&mut running, timer) != timer {
                commands.pass(timer);
            }
            match action {
                Action::Dispatch(groups) => commands.dispatch(&call, Groups::Grid(groups))?,
                Action::DispatchOver(list) => {
                    commands.dispatch(&call, Groups::Indirect(headers, header(list.index)))?
                }
                Action::Draw { list, frame, scissor, cull_back } => {
                    commands.draw(
                        &call,
                        scissor,
                        Draw::Indirect {
                            frame,
                            cull_back,
                            arguments: (headers, header(list.index)),
                        },
                    )?;
                }
                Action::Fill { buffer, bytes, word } => {
                    commands.fill(&buffers[buffer], 0..bytes, word)
                }
                Action::Copy { buffer, bytes, target } => {
                    commands.copy(&buffers[buffer], bytes, &target, 0)
                }
            }
        }

        let length = header(self.counters.len());
        let kept = counts.headers.take().filter(|buffer| buffer.size() >= length);
        let readback =
            kept.map_or_else(|| Buffer::new(&self.memory.gpu, 2 * length, Memory::Readback), Ok)?;
        if length > 0 {
            commands.copy(headers, 0..length, &readback, 0);
        }
        *counts = ListCounts { counters: self.counters, headers: Some(readback) };
        Ok(())
    }

    fn allocate(&mut self) -> Result<Vec<Buffer>> {
        let transients = self.buffers.iter().filter_map(|source| match source {
            Source::Transient(transient) => Some(transient),
            Source::Imported(_) => None,
        });
        let mut assigned = self.memory.assign(&Vec::from_iter(transients))?.into_iter();
        let buffer = |source: &Source| match source {
            Source::Imported(buffer) => Some(buffer.clone()),
            Source::Transient(_) => assigned.next(),
        };
        Ok(self.buffers.iter().filter_map(buffer).collect())
    }

    /// Clears and uploads all come first, so that they share one barrier.
    fn initialize(&self, commands: &mut Commands, buffers: &[Buffer]) -> Result<()> {
        for (source, buffer) in self.buffers.iter().zip(buffers) {
            match source {
                Source::Transient(transient) if transient.bytes > 0 => match &transient.contents {
                    Contents::Zeros => commands.fill(buffer, 0..transient.bytes, 0),
                    Contents::Bytes(bytes) => commands.upload(bytes, buffer, 0)?,
                    Contents::Undefined | Contents::Kept => {}
                },
                _ => {}
            }
        }
        Ok(())
    }
}
