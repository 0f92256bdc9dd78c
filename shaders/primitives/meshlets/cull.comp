// Takes one step down the BVH. A node that may show lists its children for the next step, and a
// meshlet that may show is listed for its rasteriser.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "scene/packing.glsl"
#include "scene/primitive.glsl"
#include "view/boxes.glsl"
#include "view/hiz.glsl"
#include "view/work.glsl"

// The first step may take these nodes in place of `visits`.
PUSH(uint, first_root);
PUSH(uint, root_count);
READS_LIST(TraversalItem, visits);
APPENDS(TraversalItem, next_visits);

// Nonzero in early culling, where `hiz` is an earlier frame's. The nodes that it hides are then
// only deferred. This is no OPTION, since two pipelines could round a choice differently.
PUSH(uint, is_early);
READS(uint, hiz);
APPENDS(TraversalItem, deferred_visits);

OPTION(has_lods);
OPTION(is_all_hardware);
OPTION(is_some_hardware);
APPENDS(PrimitiveId, meshlets);
APPENDS(PrimitiveId, hardware_meshlets);

// Above this radius in pixels, a meshlet's triangles are large enough for hardware to win.
const float HARDWARE_RADIUS = 48.0;
// In pixels, more than twice what snapping moves a vertex.
const float SNAP_DISTANCE = 1.0 / 64.0;

// Depends on the whole frame alone, so every region chooses alike.
bool suits_hardware(PlacedBox box, float distance) {
    // Hardware clips at the frame's border, which moves an edge slightly. Both sides of such an
    // edge must go the same way, or a crack opens.
    bool is_clipped = distances_inside(box, vec4(1.0, 1.0, view.size - 1)).x <= 0.0;
    return is_clipped || radius_of(box) > HARDWARE_RADIUS * units_per_pixel(distance);
}

// Whether the node's error could exceed `lod_error` on screen. A group and the meshlets that
// replace it hold the same error and sphere, and must get the same answer, or both would show.
bool is_too_coarse(Node node, Instance instance, mat4x3 world_from_object) {
    precise vec3 center = to_world(world_from_object, node.error_center);
    precise float radius = node.error_radius * instance.scale;
    // Beside the eye a sphere has no depth, but none of it that is in view is nearer than this.
    precise float slanted = (sqrt(center.x * center.x + center.y * center.y + center.z * center.z) - radius) * view.corner_cosine;
    precise float nearest = max(to_clip(center).w - radius, slanted);
    precise float allowed = view.allowed_error * view.corner_cosine * (is_perspective() ? max(nearest, view.near) : 1.0);
    precise float error = node.error * instance.scale;
    return isinf(node.error) || error > allowed;
}

// Normal-cone culling: whether every triangle faces away so clearly
// that snapping cannot flip even the thinnest.
bool faces_away(Node node, Instance instance, mat4x3 world_from_object, PlacedBox box, Footprint seen) {
    vec3 axis = unit(mat3(world_from_object) * unpack_direction(node.cone_axis));
    vec3 sight = is_perspective() ? box.center : view.forward;
    float radius = is_perspective() ? radius_of(box) + 2.0 * box.slack : 0.0;
    float sine = sqrt(1.0 - square(node.cone_cosine));
    float least_facing = dot(axis, sight) * node.cone_cosine - length(cross(axis, sight)) * sine - radius;
    float slant = (length(sight) + radius) * square(seen.distances.y / seen.distances.x);
    float shift = SNAP_DISTANCE * units_per_pixel(seen.distances.y) + box.slack;
    return seen.is_bounded && (instance.flags & INSTANCE_STRETCHED) == 0 && !uses(instance.features, FEATURE_DOUBLE_SIDED)
        && least_facing * node.thinnest * instance.scale > shift * slant;
}

// Whether the Hi-Z pyramid has something nearer in every pixel that the box could cover.
bool is_occluded(PlacedBox box, float margin) {
    bvec4 earlier = bvec4(is_early != 0);
    mat4 clip_from_world;
    for (int i = 0; i < 4; i++) clip_from_world[i] = mix(view.clip_from_world[i], view.earlier_clip_from_world[i], earlier);
    ivec4 rect = mix(view.drawn, view.earlier_drawn, earlier);
    Footprint seen = footprint_of(box, clip_from_world, margin);
    ivec2 first = nearest_in(rect, seen.pixels.xy) - rect.xy >> HIZ_CELL_SHIFT;
    ivec2 last = max(nearest_in(rect, seen.pixels.zw - 1) - rect.xy >> HIZ_CELL_SHIFT, first);
    // The finest level at which it spans three cells or fewer.
    int level = findMSB(max(max(last.x - first.x, last.y - first.y) - 1, 1));
    // The earlier batch may have had fewer views, so its first serves them all.
    uint pyramid = mix(view_index, 0u, earlier.x), farthest = ~0u;
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            ivec2 cell = min((first >> level) + ivec2(x, y), last >> level);
            farthest = min(farthest, texelFetch(hiz, hiz_index(pyramid, rect, level, cell)).x);
        }
    }
    return seen.is_bounded && seen.nearest_depth < farthest;
}

void list_meshlet(uint last_id, PlacedBox box) {
    vec4 clip = to_clip(box.center);
    if (is_all_hardware || is_some_hardware && suits_hardware(box, clip.w)) {
        append(hardware_meshlets, last_id);
    } else {
        append(meshlets, last_id);
    }
    uint cell = work_cell(clip.xy / max(clip.w, 1e-20) + view.center);
    atomicAdd(work[cell].meshlets, 1);
    atomicAdd(work[cell].triangles, place_in_meshlet(last_id) + 1);
}

void list_children(Node node, uint instance, uint id) {
    reserve(next_visits, node.child_count, first);
    for (uint child = 0; child < node.child_count && fits(next_visits, first + child); child++) {
        put(next_visits, first + child, TraversalItem(node.first_child + child * Node_TEXELS, instance, id, 0));
    }
}

void main() {
    uint item = thread_index();
    if (item >= max(root_count, list_length(visits))) return;
    TraversalItem root = TraversalItem(first_root + item * Node_TEXELS, scene.world_instance, 0, 0);
    TraversalItem visit = mix(list_item(visits, mix(item, 0u, item < root_count)), root, bvec4(item < root_count));
    Node node = load_Node(visit.x);
    uint instance_address = node.instance != 0 ? node.instance : visit.y, id = visit.z + node.id;
    Instance instance = load_Instance(instance_address);
    if ((instance.flags & INSTANCE_HIDDEN) != 0) return;
    mat4x3 placement = world_from_object(instance);
    bool is_meshlet = node.child_count == 0;
    // A node is entered only if its replacement is too coarse, and a meshlet drawn only if it is not.
    if (has_lods && is_too_coarse(node, instance, placement) == is_meshlet) return;

    PlacedBox box = place_box(placement, node.center, node.extent);
    float margin = uses(instance.features, FEATURE_POINTS | FEATURE_LINES) ? float(max(view.point_size, view.line_width)) : 0.0;
    Footprint seen = footprint_of(box, view.clip_from_world, margin);
    if (!reaches_region(box, margin) || seen.is_bounded && is_empty(intersect(seen.pixels, view.drawn))) return;
    if (faces_away(node, instance, placement, box, seen)) return;

    uint occluded = uint(is_occluded(box, margin));
    if ((occluded & is_early) != 0) append(deferred_visits, visit);
    if (occluded != 0) return;
    if (is_meshlet) list_meshlet(id, box);
    else list_children(node, instance_address, id);
}
