// From a target's record to its symbol on screen.

#include "view/projection.glsl"

UNIFORM(SymbolFrame, plot);

// Three texels each, laid out as `Target` is in Rust.
READS(uvec4, targets);
// One for each kind, then one for each affiliation.
READS(uint, symbol_styles);

// Symbols are moved this many pixels' worth towards the eye, clear of the ground they stand on.
const float LIFT = 16.0;

struct Symbol {
    // Empty if nothing is drawn.
    ivec4 rect;
    vec2 center;
    // Towards the nose, as long as a pixel is in the symbol's unit square.
    vec2 forward;
    float depth;
    uint id;
    uint color;
    // Empty unless the target is selected.
    ivec4 box;
    // Its level of the atlas.
    int first_texel;
    int level_side;
};

// A double as the sum of two floats, which few GPUs are quick to do without. One that is too large,
// or no number, gives a float that is off every screen.
vec2 split_double(uvec2 bits) {
    uint exponent = uint(clamp(int(bits.y >> 20 & 0x7ff) - (1023 - 127), 48, 220));
    uint sign = bits.y & 0x80000000u;
    float high = uintBitsToFloat(sign | exponent << 23 | (bits.y & 0xfffff) << 3 | bits.x >> 29);
    float low = float(int(bits.x >> 5 & 0xffffff)) * uintBitsToFloat(sign | exponent - 47 << 23);
    return vec2(high, low);
}

vec3 towards(float heading) {
    precise float angle = (fract(heading * (1.0 / 360.0) + 0.5) - 0.5) * (2.0 * PI);
    precise vec3 direction = plot.east * sin(angle) + plot.north * cos(angle);
    return direction;
}

// The chord of the arc that a target has steered.
vec3 reckon(float heading, float distance, float turn) {
    float angle = radians(0.5 * turn);
    float sine = dot(towards(0.5 * turn), plot.east);
    precise float chord_per_arc = abs(angle) < 0.1 ? 1.0 - angle * angle / 6.0 : sine / angle;
    precise float mean_heading = heading + 0.5 * turn;
    precise vec3 chord = towards(mean_heading) * (distance * chord_per_arc);
    return chord;
}

// Where the world repeats, takes the copy that is nearest the eye.
vec3 relative_to_eye(mat3x2 position, vec3 travelled) {
    vec3 high = transpose(position)[0], low = transpose(position)[1];
    float copies = roundEven((high.x + travelled.x - plot.eye_high.x) / max(plot.period, 1.0));
    precise vec3 nearest = high - vec3(copies * plot.period, 0.0, 0.0);
    precise vec3 relative = (nearest - plot.eye_high) + travelled + (low - plot.eye_low);
    return relative;
}

ivec4 pixels_around(vec2 center, float reach) {
    return ivec4(ceil(vec4(center - reach, center + reach) - 0.5));
}

Symbol place_symbol(uint index) {
    uvec4 first = texelFetch(targets, int(3 * index)), second = texelFetch(targets, int(3 * index + 1));
    uvec4 third = texelFetch(targets, int(3 * index + 2));
    uint kind = third.z & 0xffff, affiliation = third.z >> 16, size = third.w & 0xffff;
    bool is_selected = (third.w & 0xff0000) != 0, is_hidden = third.w >> 24 != 0;
    bool has_heading = (second.z & 0x7f800000) != 0x7f800000;
    float heading = has_heading ? uintBitsToFloat(second.z) : 0.0;
    float elapsed = has_heading ? plot.time - uintBitsToFloat(third.y) : 0.0;
    precise float turn = uintBitsToFloat(third.x) * elapsed;

    mat3x2 position = mat3x2(split_double(first.xy), split_double(first.zw), split_double(second.xy));
    vec4 clip = to_clip(relative_to_eye(position, reckon(heading, uintBitsToFloat(second.w) * elapsed, turn)));
    Snapped snapped = snap(clip);
    precise vec4 ahead = view.clip_from_world * vec4(towards(heading + turn), 0.0);
    precise vec2 forward = ahead.xy - clip.xy * (ahead.w / clip.w);
    forward = has_heading && dot(forward, forward) > 1e-30 ? normalize(forward) : vec2(0.0, -1.0);

    affiliation = affiliation < plot.affiliation_count ? affiliation : 0;
    uint own = texelFetch(symbol_styles, int(min(kind, plot.kind_count))).x;
    uint allied = texelFetch(symbol_styles, int(plot.kind_count + affiliation)).x;
    bool is_placed = can_snap(clip) && largest(abs(transpose(position)[0])) < 1e27;
    bool is_shown = is_placed && !is_hidden && size > 0 && kind < plot.kind_count && (own & allied & STYLE_SHOWN) != 0;

    Symbol symbol;
    float side = clamp(float(int(size)) * plot.scale, 1.0, float(MAX_SYMBOL_SIDE));
    precise float reach = 0.5 * side * (abs(forward.x) + abs(forward.y));
    float box_reach = 0.5 * round(max(float(SELECTION_SIDE) * view.scale.y, side + float(SELECTION_GAP) * view.scale.y));
    symbol.center = vec2(snapped.position) * (1.0 / float(SUBPIXELS));
    symbol.rect = is_shown ? pixels_around(symbol.center, is_selected ? max(reach, box_reach) : reach) : ivec4(0);
    symbol.box = is_selected ? pixels_around(symbol.center, box_reach) : ivec4(0);
    symbol.forward = forward / side;
    precise float lift = LIFT * view.scale.y / view.focal;
    precise float depth = snapped.depth + lift * (is_perspective() ? snapped.depth : 1.0);
    symbol.depth = depth;
    symbol.id = plot.first_id + index + (is_selected ? plot.selected_offset : 0);
    symbol.color = affiliation == 0 ? own : allied;

    // The smallest level with a texel for every pixel. Each kind's levels follow each other.
    int cell = int(plot.cell_side), level = clamp(2 << findMSB(int(ceil(side)) - 1 | 1), int(MIN_SYMBOL_LEVEL_SIDE), cell);
    const int SMALLEST = int(MIN_SYMBOL_LEVEL_SIDE * MIN_SYMBOL_LEVEL_SIDE);
    symbol.level_side = level;
    symbol.first_texel = int(kind) * ((4 * cell * cell - SMALLEST) / 3) + (level * level - SMALLEST) / 3;
    return symbol;
}

bool is_on_box(Symbol symbol, ivec2 pixel) {
    int width = int(view.scale.y + 0.75);
    return contains(symbol.box, pixel) && !contains(symbol.box + ivec4(width, width, -width, -width), pixel);
}

// A pixel's place in the symbol's square, which runs from -0.5 to 0.5 with y towards the tail.
vec2 place_in_symbol(Symbol symbol, ivec2 pixel) {
    vec2 offset = vec2(pixel) + 0.5 - symbol.center, forward = symbol.forward;
    precise vec2 place = vec2(offset.y * forward.x - offset.x * forward.y, -(offset.x * forward.x + offset.y * forward.y));
    return place;
}

// The same in its level's texels, of which the one at zero is the first.
vec2 place_in_level(Symbol symbol, vec2 place) {
    float side = float(symbol.level_side);
    return clamp((place + 0.5) * side - 0.5, 0.0, side - 1.0);
}

int texel_index(Symbol symbol, ivec2 texel) { return symbol.first_texel + texel.y * symbol.level_side + texel.x; }
