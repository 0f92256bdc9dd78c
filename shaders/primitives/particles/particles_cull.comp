// Lists the blocks that must be stepped, because they may have reached the region since they last
// were, as far as the budget goes. With `is_for_drawing`, lists those that must be drawn.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/boxes.glsl"
#include "primitives/particles/blocks.glsl"
#include "primitives/particles/column.glsl"

OPTION(is_for_drawing);
APPENDS(uint, blocks);
// The steps that listed blocks are behind by. Its capacity is the budget.
COUNTS(steps_behind);

bool may_reach_region(vec3 center, vec3 extent) {
    PlacedBox placed = place_box(world_from_system(), center, extent);
    placed.slack += particles.world_radius;
    if (is_for_drawing || !is_batched) return reaches_region(placed, 1.0);
    // Stepping serves every view of the batch.
    bool reaches = false;
    for (batch_index = 0; batch_index < MAX_VIEWS; batch_index++) reaches = reaches || reaches_region(placed, 1.0);
    batch_index = 0;
    return reaches;
}

bool may_have_strayed_near(ParticleBlock box) {
    float steps = float(particles.step - box.step);
    vec3 extent = box.extent + steps * longest_stride();
    // Each step also rounds the position.
    return may_reach_region(box.center, extent + steps * 2e-7 * (abs(box.center) + extent));
}

bool is_leashed_near(uint block) {
    ParticleMoment now = moment_at(particles.moment_count - 1);
    uint oldest = first_serial_of(block);
    vec3 low = leash_of(now, standing_of(now, oldest + born_in(block) - 1))[0];
    vec3 high = leash_of(now, standing_of(now, oldest))[1];
    return may_reach_region(0.5 * (high + low), 0.5 * abs(high - low));
}

// A jump in time can ask for more steps than one submission may take. The host sees the count pass
// the budget, and draws the frame again for the blocks that were left out.
bool is_affordable(uint steps) {
    if (is_for_drawing || steps <= 1) return true;
    // Looking first keeps the count from wrapping round.
    return steps_behind_header.counts[0] <= steps_behind_capacity && count_items(steps_behind, steps) <= steps_behind_capacity;
}

void main() {
    uint block = thread_index();
    if (block >= particles.block_count) return;
    ParticleBlock box = box_of(block);
    bool is_whole = stored_in(block, box) == born_in(block);
    bool is_current = is_whole && box.step == particles.step;
    bool is_near = is_pumped ? is_leashed_near(block) : !is_whole || may_have_strayed_near(box);
    if (!is_near || is_current != is_for_drawing) return;
    uint behind = stored_in(block, box) > 0 ? particles.step - box.step : particles.moment_count;
    if (is_affordable(behind)) append(blocks, block);
}
