// The depth pyramid: the farthest depth in each cell of a rectangle, at sizes that double.

// The levels lie one below another, each in rows as long as the finest.
int pyramid_index(ivec4 rect, int level, ivec2 cell) {
    ivec2 size = (rect.zw - rect.xy - 1 >> PYRAMID_CELL_SHIFT) + 1;
    int first_row = 2 * size.y - (2 * size.y >> level) + 2 * level;
    return (first_row + cell.y) * size.x + cell.x;
}
