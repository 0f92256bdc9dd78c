// Lists the targets of one slice whose symbols reach the region and are not wholly covered.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/work.glsl"
#include "primitives/symbols/symbols.glsl"

// The slice is the same in every chunk in view. Its length is a power of two.
PUSH(uint, slice_start);
PUSH(uint, slice_length);
READS(uint, chunks);
PUSH(uint, chunk_count);
READS(VisibilityTexel, tile_floors);
PUSH(uint, has_floors);
APPENDS(uint, listed);

// Only samples that would lose are spared, so how a frame is split cannot show.
bool may_show(Symbol symbol, ivec4 rect) {
    ivec4 tiles = has_floors != 0 ? tiles_of(rect) : ivec4(0);
    uint depth = depth_key(symbol.depth);
    bool shows = has_floors == 0;
    for (int y = tiles.y; y < tiles.w && !shows; y++) {
        for (int x = tiles.x; x < tiles.z; x++) {
            uvec2 least = texelFetch(tile_floors, index_in(tiles_of(view.drawn), ivec2(x, y))).xy;
            shows = shows || depth > least.y || depth == least.y && symbol.id > least.x;
        }
    }
    return shows;
}

void main() {
    uint item = thread_index() >> findMSB(slice_length);
    if (item >= chunk_count) return;
    uint chunk = texelFetch(chunks, int(item)).x;
    uint index = chunk * plot.chunk_length + slice_start + (thread_index() & slice_length - 1);
    if (index >= plot.target_count) return;
    Symbol symbol = place_symbol(index);
    ivec4 rect = intersect(symbol.rect, view.drawn);
    if (is_empty(rect) || !may_show(symbol, rect)) return;
    append(listed, index);
    ivec2 tiles = (rect.zw - rect.xy + int(TILE_SIDE - 1)) / int(TILE_SIDE);
    atomicAdd(work[work_cell(symbol.center)].large_tiles, tiles.x * tiles.y);
}
