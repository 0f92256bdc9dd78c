// Where a compute invocation stands in its dispatch.

GLOBAL;
// Whether the device is a CPU rasteriser such as lavapipe.
OPTION(is_software);

layout(local_size_x = GROUP_SIZE) in;

// Long dispatches fold into rows, since one dimension may stop at 65,535 groups.
uint group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint thread_index() { return group_index() * GROUP_SIZE + gl_LocalInvocationID.x; }

// This thread's pixel, for a group that covers one tile.
ivec2 pixel_of_tile(ivec2 tile) {
    uint thread = gl_LocalInvocationID.x;
    return tile * int(TILE_SIDE) + ivec2(thread % TILE_SIDE, thread / TILE_SIDE);
}

// This thread's place, for a dispatch of whole tiles that starts at a rectangle's corner.
ivec2 thread_coord(ivec4 rect) { return rect.xy + pixel_of_tile(ivec2(gl_WorkGroupID.xy)); }
