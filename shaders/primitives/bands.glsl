// How threads share the rows of a list of bands.

#include "graph/dispatch.glsl"
#include "view/visibility.glsl"
#include "view/work.glsl"

// The threads on each row. Real GPUs want neighbouring threads on neighbouring pixels.
const uint ROW_LANES = is_software ? 1 : GROUP_SIZE / BAND_ROWS;

uint band_index() { return thread_index() / ROW_LANES / BAND_ROWS; }
int row_in_band() { return int(thread_index() / ROW_LANES % BAND_ROWS); }
int lane_in_row() { return int(thread_index() % ROW_LANES); }

// Tells the balancer of a band, by the span of its first row.
void count_band(int start, int end, int y) {
    if (thread_index() % (ROW_LANES * BAND_ROWS) != 0 || writes_ids) return;
    int stride = int(float(view.work_cell) * view.scale.x);
    for (int x = start; x < max(end, start + 1); x += stride) {
        atomicAdd(work[work_cell(vec2(x, y))].large_tiles, 1 + uint(clamp(end - x, 0, stride)) / TILE_SIDE);
    }
}
