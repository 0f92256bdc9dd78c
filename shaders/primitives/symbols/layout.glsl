// What Rust and the shaders share about symbols.

// This many threads draw one symbol.
const uint SYMBOL_LANES = 8;
// A larger symbol would take more turns of a loop than a software device allows.
const uint MAX_SYMBOL_SIDE = 256;
// In smaller levels of the atlas, a thin symbol's alpha would fall below a half everywhere.
const uint MIN_SYMBOL_LEVEL_SIDE = 8;
// The side of a selection box, and the room that it leaves round a larger symbol.
const uint SELECTION_SIDE = 20;
const uint SELECTION_GAP = 4;
// A style is a colour, with this bit for an alpha unless it is hidden.
const uint STYLE_SHOWN = 1 << 24;
const uint GLYPH_COLUMNS = 5;
const uint GLYPH_ROWS = 7;

struct SymbolFrame {
    vec3 eye_high;
    float time;
    vec3 eye_low;
    float scale;
    vec3 north;
    // How often the world repeats along x; zero if it does not.
    float period;
    vec3 east;
    uint target_count;
    uint kind_count;
    uint affiliation_count;
    uint cell_side;
    // Added to the ids of selected targets, which puts them on top.
    uint selected_offset;
    uint selection_color;
    uint chunk_length;
    uint first_id;
    uint unused;
};

// A glyph, stretched over a rectangle. Each byte is a row, read from left to right as binary is.
struct Glyph {
    ivec4 rect;
    uvec2 rows;
    uvec2 unused;
};
