// For passes that shade one range of ids, in the tiles that hold any of it.

#include "passes/tile_list.glsl"

PUSH(uint, first_id);
PUSH(uint, id_count);
READS(VisibilityTexel, visibility);
WRITES_IMAGE(color);

// False unless this thread's pixel holds an id of the range. The pixel, not its tile, thus picks
// the pipeline, and no split can change its rounding.
bool own_pixel(out ivec2 pixel, out VisibilityTexel seen) {
    seen = VisibilityTexel(0);
    if (!listed_pixel(color_rect, pixel)) return false;
    seen = texelFetch(visibility, index_in(view.drawn, pixel)).xy;
    return seen.y != 0 && seen.x - first_id < id_count;
}
