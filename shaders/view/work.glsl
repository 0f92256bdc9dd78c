// The counts of work that the balancer learns from.

#include "view/view.glsl"

GLOBAL;
WRITES(Work, work);

// Work outside the region counts towards the region's nearest cell.
uint work_cell(vec2 position) {
    vec2 inside = clamp(position / view.scale, vec2(view.region.xy), vec2(view.region.zw - 1));
    uvec2 cell = uvec2((inside + 0.5) / float(view.work_cell));
    return view_index * view.work_cell_count + cell.y * view.work_columns + cell.x;
}
