// What Rust and the shaders share about the passes in this folder.

// A tile's or a pixel's coordinates, as `pack_pixel` gives it.
#define Tile uint
#define PackedPixel uint

// A tile's contents have a bit for each range of ids that it holds, and these.
const uint MAX_ID_RANGES = 8;
const uint TILE_HAS_SURFACE = 1 << 8;
const uint TILE_HAS_SKY = 1 << 9;
const uint TILE_HAS_FRAGMENTS = 1 << 10;

// Lights are first sorted into cells of this many light tiles a side.
const uint LIGHT_CELL_SIDE = 8;
// How many pixels away these passes read.
const uint SSAO_BLUR_REACH = 2;
const uint MLAA_REACH = 8;
// Each round of sorting transparent fragments merges this many runs. Five sort the deepest pixel.
const uint MERGE_WAYS = 32;
