// One round of a merge sort of each pixel's transparent fragments, nearest first. Every fragment
// finds its own place, by counting those that go before it in the neighbouring sorted runs.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/work.glsl"

// Rounds swap two buffers, so after the first they come in pairs. A pixel with no more than
// `sorted_already` fragments sits a pair out.
PUSH(uint, run_length);
PUSH(uint, sorted_already);
PUSH(uint, sorted_afterwards);
OPTION(is_first_round);
OPTION(has_light_bins);
PUSH(uint, max_layers);

READS_LIST(Fragment, unmerged);
READS(uint, fragment_counts);
WRITES(Fragment, merged);
WRITES(uvec2, tile_depths);

// Whether the fragment in a slot goes before a key: by depth, then id, then slot.
bool goes_before(uint slot, uvec3 key) {
    uvec2 other = texelFetch(unmerged, int(slot)).xy;
    return mix(mix(slot < key.z, other.y > key.y, other.y != key.y), other.x > key.x, other.x != key.x);
}

// How many fragments of a sorted run go before `key`. The first round's runs are of one, and need no search.
uint rank_in(uint first, uint end, uvec3 key) {
    if (is_first_round) return uint(goes_before(first, key));
    bool is_own = first <= key.z && key.z < end;
    uint low = is_own ? key.z : first, high = is_own ? key.z : end;
    while (low < high) {
        uint middle = (low + high) / 2;
        bool is_before = goes_before(middle, key);
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low - first;
}

// Tells light binning and the balancer of the first and the last fragment that show.
void note(uvec4 fragment, uint layer, uint count) {
    ivec2 pixel = unpack_pixel(fragment.z);
    int tile = index_in(tiles_of(view.ssao_rect), pixel / int(TILE_SIDE));
    if (layer == 0) {
        atomicMax(work[work_cell(vec2(pixel))].nearest_depth, fragment.x);
        if (has_light_bins) atomicMax(tile_depths[tile].x, fragment.x);
    }
    if (layer + 1 == min(count, max_layers)) {
        if (has_light_bins) atomicMax(tile_depths[tile].y, ~fragment.x);
        atomicAdd(work[work_cell(vec2(pixel))].fragments, layer + 1);
    }
}

void main() {
    if (thread_index() >= list_length(unmerged)) return;
    uint slot = list_start(unmerged) + thread_index();
    // A slot's pixel and start are the same in both buffers, whatever has been merged.
    uvec4 fragment = texelFetch(unmerged, int(slot));
    uint count = texelFetch(fragment_counts, index_in(view.shaded, unpack_pixel(fragment.z))).x;
    if (count <= sorted_already) return;

    uint merged_length = run_length * MERGE_WAYS;
    uint first = slot - (slot - fragment.w) % merged_length, end = min(first + merged_length, fragment.w + count);
    uint place = first;
    for (uint run = first; run < end; run += run_length) {
        place += rank_in(run, min(run + run_length, end), uvec3(fragment.xy, slot));
    }
    merged[place] = fragment;
    if (count <= sorted_afterwards) note(fragment, place - fragment.w, count);
}
