// Append-only lists, and the counts of work that the balancer learns from.
//
// A list counts on past its capacity. The host sees that, grows it and draws the frame again.

layout(binding = 0, std430) buffer counters_block {
    uint list_counts[LIST_COUNT];
    uint list_peaks[LIST_COUNT];
    Work work[];
};

// Yields the index of the first of `count` new items.
#define reserve(list, count) atomicAdd(list_counts[list], count)
#define fits(list, index) ((index) < frame.list_capacity[list])
// For lists whose count could wrap round to a length that seems to fit.
#define note_overflow(list, end) atomicMax(list_peaks[list], end)
#define list_length(list) min(list_counts[list], frame.list_capacity[list])
#define append(list, items, item) { uint end = reserve(list, 1); if (fits(list, end)) items[end] = item; }

// Each class of opaque sample has a range of ids, a list of tiles and a pipeline to shade it.
uint tile_list_of(uint id) {
    return LIST_PLAIN_TILES + uint(id >= frame.first_rich_id) + uint(id >= frame.first_particle_id) + uint(id >= frame.first_symbol_id);
}

// Work outside the region counts towards the region's nearest cell.
uint work_cell(vec2 position) {
    vec2 inside = clamp(position / frame.scale, vec2(frame.region.xy), vec2(frame.region.zw - 1));
    uvec2 cell = uvec2((inside + 0.5) / float(frame.work_cell));
    return cell.y * frame.work_columns + cell.x;
}
