// Turns the length of every list into the arguments of a dispatch or draw over it.

#include "shared/frame.glsl"
#include "shared/lists.glsl"

layout(local_size_x = LIST_COUNT) in;

// A bit for each list that has been used up, and starts afresh.
layout(push_constant) uniform Emptied { uint emptied; };

WRITES(Arguments, arguments);

const uint MAX_ROW = 65535;

void main() {
    uint list = gl_LocalInvocationID.x;
    list_peaks[list] = max(list_peaks[list], list_counts[list]);
    list_counts[list] *= ~emptied >> list & 1;
    uint items = list_length(list), per_group = max(frame.list_items_per_group[list], 1);
    uint groups = (items + per_group - 1) / per_group;
    uint rows = max((groups + MAX_ROW - 1) / MAX_ROW, 1);
    arguments[list] = Arguments(uvec4((groups + rows - 1) / rows, rows, 1, 0), uvec4(3 * CLUSTER_SIZE, items, 0, 0));
}
