// Lists the blocks that must be stepped, because they may have reached the region since they last
// were. The second round lists those that must be drawn.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/cull.glsl"
#include "shared/particles.glsl"

WRITES(uint, listed_blocks);

bool may_reach_region(ParticleBlock box, float steps) {
    vec3 extent = box.extent + steps * longest_stride();
    // Each step also rounds the position.
    extent += steps * 2e-7 * (abs(box.center) + extent);
    PlacedBox placed = place_box(world_from_system(), vec4(box.center, 0.0), vec4(extent, 0.0));
    placed.slack += particles.world_radius;
    return clearance(placed, vec4(frame.drawn) + vec4(-1.0, -1.0, 1.0, 1.0)).y >= 0.0;
}

void main() {
    uint block = thread_index();
    if (block >= particles.block_count) return;
    ParticleBlock box = box_of(block);
    bool is_whole = stored_in(block, box) == born_in(block);
    bool is_current = is_whole && box.step == particles.step;
    bool is_near = !is_whole || may_reach_region(box, float(particles.step - box.step));
    if (is_near && is_current == option(OPTION_SECOND_ROUND)) append(LIST_PARTICLE_BLOCKS, listed_blocks, block);
}
