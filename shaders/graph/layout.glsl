// What Rust and the shaders share about dispatches and lists.
//
// The build script turns every `layout.glsl` into Rust, and puts it before every shader. A `#define`
// there gives plain words a type of their own, so that Rust cannot mix up two buffers.

const uint GROUP_SIZE = 64;
// A software device runs this many threads at a time.
const uint SOFTWARE_LANES = 8;
// A group covers a square tile with this side.
const uint TILE_SIDE = 8;
// The most views that are drawn as one batch.
const uint MAX_VIEWS = 8;

// The length of a list that shaders append to. The first four words are the arguments of an indirect
// dispatch or draw over it, and appending keeps `rows` up to date.
struct ListHeader {
    uint row_length;
    uint rows;
    uint layers;
    uint first_instance;
    // One for each view. They count on past the capacity, which tells the host to grow the list.
    uint counts[8];
    // The greatest length asked for. Lists whose `counts` could wrap round record it here too.
    uint overflow;
    uint unused[3];
};
