//! How passes declare buffers, lists and work.

use std::{ops::Range, panic::Location};

use bytemuck::Pod;

use super::{
    binder::{Binder, Shader},
    handles::{BanksHandle, BufferHandle, Counter, List},
    memory::{Contents, DeclaredCounter, Transient, TransientMemory},
    shaders::Globals,
};
use crate::{
    gpu,
    layout::{GROUP_SIZE, ListHeader, MAX_BANKS, TILE_SIDE},
    timing::Pass,
    view::{Rect, Size},
};

/// The most groups along one dimension that every GPU can dispatch.
const MAX_GROUPS: u32 = 65_535;

// The layouts must spell out the lengths of their arrays.
const _: () = assert!(size_of::<ListHeader>() == 4 * (8 + crate::layout::MAX_VIEWS as usize));

pub struct Graph<'a> {
    /// What every shader may use without its pass naming it. It is set before the first dispatch.
    pub globals: Option<Globals>,
    pub image_table: Option<gpu::ImageTable>,
    /// How many views each dispatch, buffer and list that is declared from now on serves.
    pub views: u32,
    /// The timer that dispatches declared from now on count towards.
    pub timer: Pass,
    pub(super) memory: &'a mut TransientMemory,
    pub(super) buffers: Vec<Source>,
    pub(super) counters: Vec<DeclaredCounter>,
    pub(super) nodes: Vec<Node>,
}

/// How many threads a dispatch has for each view. A few more may run.
#[derive(Clone, Copy)]
pub enum Threads {
    Count(u32),
    Groups(u32),
    /// One for each place in the rectangle, in groups of one tile.
    Rect(Rect),
    /// As many for each item as the list was declared with.
    List(Counter),
}

pub(super) enum Source {
    Imported(gpu::Buffer),
    Transient(Transient),
}

pub(super) struct Node {
    pub timer: Pass,
    pub binder: Binder,
    pub action: Action,
}

pub(super) enum Action {
    Dispatch([u32; 3]),
    DispatchOver(Counter),
    Draw { list: Counter, frame: Size, scissor: Rect, cull_back: bool },
    Fill { buffer: usize, bytes: u64, word: u32 },
    Copy { buffer: usize, bytes: Range<u64>, target: gpu::Buffer },
}

impl<'a> Graph<'a> {
    pub fn new(memory: &'a mut TransientMemory, views: u32) -> Self {
        let (buffers, counters, nodes) = Default::default();
        Self {
            globals: None,
            image_table: None,
            views,
            timer: Pass::Animate,
            memory,
            buffers,
            counters,
            nodes,
        }
    }

    /// A buffer that outlives the graph.
    pub fn import<T>(&mut self, buffer: &gpu::Buffer) -> BufferHandle<T> {
        self.buffers.push(Source::Imported(buffer.clone()));
        BufferHandle::new(self.buffers.len() - 1)
    }

    pub fn import_banks(&mut self, banks: &[gpu::Buffer], has_several: bool) -> BanksHandle {
        let (first, bound) = (self.buffers.len(), if has_several { MAX_BANKS as usize } else { 1 });
        self.buffers.extend(banks.iter().cycle().take(bound).cloned().map(Source::Imported));
        BanksHandle { first, bound, count: banks.len() as u32 }
    }

    /// A buffer with room for `length` items in each view. A pass that is off declares one of
    /// length 0, so that its readers have something to bind.
    #[track_caller]
    pub fn buffer<T>(&mut self, length: u64) -> BufferHandle<T> {
        self.transient(length * u64::from(self.views), Contents::Undefined)
    }

    #[track_caller]
    pub fn zeroed<T>(&mut self, length: u64) -> BufferHandle<T> {
        self.transient(length * u64::from(self.views), Contents::Zeros)
    }

    /// A buffer that keeps the previous graph's contents, unless it has to grow.
    #[track_caller]
    pub fn kept<T>(&mut self, length: u64) -> BufferHandle<T> {
        self.transient(length * u64::from(self.views), Contents::Kept)
    }

    /// A buffer that holds `items`, and that all views share.
    #[track_caller]
    pub fn upload<T: Pod>(&mut self, items: &[T]) -> BufferHandle<T> {
        self.transient(items.len() as u64, Contents::Bytes(bytemuck::cast_slice(items).to_vec()))
    }

    /// A list with room for `guess` items in each view, or for as many as earlier frames needed.
    /// `threads_per_item` is a power of two, up to a whole group.
    #[track_caller]
    pub fn list<T>(&mut self, guess: u64, threads_per_item: u32) -> List<T> {
        let most = self.memory.max_buffer_bytes / (size_of::<T>() as u64 * u64::from(self.views));
        let key = (Location::caller(), self.views, guess == 0);
        let capacity = self.memory.needed_for(key).max(guess).min(most) as u32;
        let counter = self.counter(capacity, threads_per_item);
        self.counters[counter.index].growth = Some((key, most));
        List { items: self.buffer(capacity.into()), counter }
    }

    /// A list for [`Self::draw`], in which each item is an instance with this many vertices.
    #[track_caller]
    pub fn draw_list<T>(&mut self, guess: u64, vertices: u32) -> List<T> {
        let mut list = self.list(guess, GROUP_SIZE);
        list.counter.row_shift = 0;
        self.counters[list.counter.index].header =
            ListHeader { row_length: vertices * self.views, ..ListHeader::default() };
        list
    }

    /// A count with no items. If it passes `capacity`, the region is drawn again.
    pub fn counter(&mut self, capacity: u32, threads_per_item: u32) -> Counter {
        let group_shift = (GROUP_SIZE / threads_per_item).ilog2();
        let row_length = (capacity >> group_shift).div_ceil(MAX_GROUPS - 1).next_power_of_two();
        let header = ListHeader { row_length, layers: self.views, ..ListHeader::default() };
        self.counters.push(DeclaredCounter { header, capacity, growth: None });
        Counter {
            index: self.counters.len() - 1,
            capacity,
            row_shift: group_shift + row_length.ilog2(),
        }
    }

    pub fn dispatch(&mut self, threads: Threads, shader: impl Shader<Globals = Globals>) {
        let folded = |groups: u32| {
            let rows = groups.div_ceil(MAX_GROUPS).max(1);
            Action::Dispatch([groups.div_ceil(rows), rows, self.views])
        };
        let action = match threads {
            Threads::Count(count) => folded(count.div_ceil(GROUP_SIZE)),
            Threads::Groups(count) => folded(count),
            Threads::Rect(rect) => Action::Dispatch([
                rect.width.div_ceil(TILE_SIDE),
                rect.height.div_ceil(TILE_SIDE),
                self.views,
            ]),
            Threads::List(counter) => Action::DispatchOver(counter),
        };
        self.run(action, shader);
    }

    /// Runs the hardware rasteriser over a [`Self::draw_list`], with no attachments.
    pub fn draw(
        &mut self,
        list: Counter,
        frame: Size,
        scissor: Rect,
        cull_back: bool,
        shader: impl Shader<Globals = Globals>,
    ) {
        self.run(Action::Draw { list, frame, scissor, cull_back }, shader);
    }

    /// Repeats `word` over the first `length` words of each view.
    pub fn fill(&mut self, buffer: BufferHandle<u32>, length: u64, word: u32) {
        let bytes = 4 * length * u64::from(self.views);
        self.add(Action::Fill { buffer: buffer.index, bytes, word }, Binder::default());
    }

    /// Copies some items to the start of `target`.
    pub fn copy<T>(&mut self, buffer: BufferHandle<T>, items: Range<u64>, target: &gpu::Buffer) {
        let bytes = items.start * size_of::<T>() as u64..items.end * size_of::<T>() as u64;
        self.add(
            Action::Copy { buffer: buffer.index, bytes, target: target.clone() },
            Binder::default(),
        );
    }

    fn run<S: Shader<Globals = Globals>>(&mut self, action: Action, shader: S) {
        let mut binder = Binder::default();
        binder.shader.program = S::PROGRAM;
        shader.bind(self.globals.as_ref().expect("the globals are set"), &mut binder);
        self.add(action, binder);
    }

    fn add(&mut self, action: Action, binder: Binder) {
        let moved = match action {
            Action::Fill { buffer, .. } | Action::Copy { buffer, .. } => Some(buffer),
            _ => None,
        };
        for index in binder.bindings.iter().flat_map(|it| it.buffers()).chain(moved) {
            if let Source::Transient(transient) = &mut self.buffers[index] {
                transient.note_use(self.nodes.len());
            }
        }
        self.nodes.push(Node { timer: self.timer, binder, action });
    }

    #[track_caller]
    fn transient<T>(&mut self, length: u64, contents: Contents) -> BufferHandle<T> {
        let (site, item_bytes) = (Location::caller(), size_of::<T>() as u64);
        // Contents are put in place before the first node.
        let lifetime = (!matches!(contents, Contents::Undefined)).then_some(0..=0);
        let transient =
            Transient { site, bytes: length * item_bytes, item_bytes, contents, lifetime };
        self.buffers.push(Source::Transient(transient));
        BufferHandle::new(self.buffers.len() - 1)
    }
}
