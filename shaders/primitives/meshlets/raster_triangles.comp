// Draws a meshlet's small triangles, a thread each, and queues the rest.

#include "graph/dispatch.glsl"
#include "primitives/meshlets/raster_output.glsl"
#include "primitives/meshlets/triangle.glsl"

READS_LIST(PrimitiveId, meshlets);
APPENDS(PrimitiveId, large_primitives);

// A real GPU's thread waits on memory for each masked or blended sample, so it takes few of them.
bool suits_a_thread(ivec4 bounds) {
    ivec2 sides = bounds.zw - bounds.xy;
    if (!is_software) {
        if (is_masked || is_blended) return sides.x * sides.y <= 12 && is_small(bounds);
    }
    return is_small(bounds);
}

// Pineda's edge function (1988): non-negative to the inside of a clockwise edge. A pixel centre
// exactly on the edge belongs to the triangle only if that is a top or a left edge.
int edge_function(ivec2 from, ivec2 to, ivec2 point) {
    ivec2 edge = to - from, offset = point - from;
    bool top_or_left = edge.y < 0 || edge.y == 0 && edge.x > 0;
    return edge.x * offset.y - edge.y * offset.x - int(!top_or_left);
}

// A walk through a box, row by row, with the three edge functions. It is one flat loop, so that
// threads with wide boxes and with tall ones do not wait on each other.
struct Walk {
    ivec4 rect;
    ivec2 pixel;
    ivec3 edges, row, step_x, step_y;
};

void advance(inout Walk walk) {
    bool row_ends = walk.pixel.x + 1 == walk.rect.z;
    walk.pixel = mix(walk.pixel + ivec2(1, 0), ivec2(walk.rect.x, walk.pixel.y + 1), bvec2(row_ends));
    walk.row = mix(walk.row, walk.row + walk.step_y, bvec3(row_ends));
    walk.edges = mix(walk.edges + walk.step_x, walk.row, bvec3(row_ends));
}

bool goes_on(Walk walk) { return walk.pixel.y < walk.rect.w; }
bool is_covered(Walk walk) { return (walk.edges.x | walk.edges.y | walk.edges.z) >= 0; }

void fill(ivec2 a, ivec2 b, ivec2 c, ivec4 rect, DepthPlane plane, uint id) {
    ivec2 start = center_of(rect.xy);
    ivec3 edges = ivec3(edge_function(a, b, start), edge_function(b, c, start), edge_function(c, a, start));
    ivec3 step_x = ivec3(a.y - b.y, b.y - c.y, c.y - a.y) * SUBPIXELS;
    ivec3 step_y = ivec3(b.x - a.x, c.x - b.x, a.x - c.x) * SUBPIXELS;
    Walk walk = Walk(rect, rect.xy, edges, edges, step_x, step_y);
    begin_primitive(id);
    do {
        // A loop of its own, so that threads which run together all come to read their masks.
        if (is_masked) {
            while (goes_on(walk) && (!is_covered(walk) || is_behind(walk.pixel, depth_at(plane, walk.pixel)))) advance(walk);
            if (!goes_on(walk)) break;
        }
        if (is_covered(walk)) write_sample(walk.pixel, depth_at(plane, walk.pixel), id);
        advance(walk);
    } while (goes_on(walk));
}

// The depth of a vertex that cannot be snapped.
const float UNSNAPPED = -3e38;

Snapped place_vertex(PlacedMeshlet placed, uint index) {
    vec4 clip = to_clip(to_world(placed.world_from_object, heap_vec4(placed.meshlet.vertices + index).xyz));
    Snapped vertex = snap(clip);
    return Snapped(vertex.position, can_snap(clip) ? vertex.depth : UNSNAPPED);
}

// On a real GPU, a meshlet's threads place each of its vertices once. A software device is quicker
// to place them again for each triangle. Room for more vertices would let fewer groups run at once.
const uint THREADS = is_software ? SOFTWARE_LANES : GROUP_SIZE;
const uint MOST_SHARED = 128;
shared ivec2 positions[MOST_SHARED];
shared float depths[MOST_SHARED];

// Returns false if the meshlet has more than MOST_SHARED vertices.
bool share_vertices(PlacedMeshlet placed, uint word) {
    uint count = (word >> 3 * CORNER_BITS) * VERTEX_RUN;
    for (uint index = gl_LocalInvocationID.x; index < count && count <= MOST_SHARED; index += GROUP_SIZE) {
        Snapped vertex = place_vertex(placed, index);
        positions[index] = vertex.position;
        depths[index] = vertex.depth;
    }
    barrier();
    return count <= MOST_SHARED;
}

Snapped shared_vertex(uint index) { return Snapped(positions[index], depths[index]); }

// The stretch of `large_primitives` that holds this thread's. The dispatch over the list is extended
// once at the end, because lavapipe pays for an atomic even where no thread reaches it.
uint queued_start = ~0u, queued_end = 0;

void queue(uint id) {
    uint index = count_items(large_primitives, 1);
    if (fits(large_primitives, index)) put(large_primitives, index, id);
    queued_start = min(queued_start, index), queued_end = index + 1;
}

void draw(PlacedMeshlet placed, uint id, bool is_shared) {
    uvec3 corners = corners_in(placed, primitive_word(placed, id));
    Snapped a, b, c;
    if (is_shared) a = shared_vertex(corners.x), b = shared_vertex(corners.y), c = shared_vertex(corners.z);
    else a = place_vertex(placed, corners.x), b = place_vertex(placed, corners.y), c = place_vertex(placed, corners.z);
    bool snapped = min(a.depth, min(b.depth, c.depth)) > UNSNAPPED;
    float area = signed_area(a.position, b.position, c.position);
    ivec4 bounds = pixel_bounds(a.position, b.position, c.position);
    ivec4 rect = intersect(bounds, scissor);
    if (snapped && (is_empty(rect) || !is_drawn(area, placed.instance.features))) return;

    if (snapped && suits_a_thread(bounds)) {
        bvec2 swap = bvec2(area < 0.0);
        fill(a.position, mix(b.position, c.position, swap), mix(c.position, b.position, swap), rect, depth_plane(a, b, c, area), id);
    } else if (!writes_ids) {
        queue(id);
    }
}

void main() {
    uint item = is_software ? thread_index() / THREADS : group_index();
    if (item >= list_length(meshlets)) return;
    uint last = list_item(meshlets, item).x;
    PlacedMeshlet placed = meshlet_of(last);
    uint first = last - place_in_meshlet(last) + thread_index() % THREADS;
    bool is_shared = false;
    if (!is_software) is_shared = share_vertices(placed, primitive_word(placed, min(first, last)));
    for (uint id = first; id <= last; id += THREADS) draw(placed, id, is_shared);
    extend_dispatch(large_primitives, queued_start, queued_end);
}
