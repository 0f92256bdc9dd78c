// The Hi-Z pyramid (Greene and others, 1993): the farthest depth in each cell of a rectangle, at
// cell sizes that double.

// Each view's levels lie one below another, in rows as long as the finest.
int hiz_index(uint view_number, ivec4 rect, int level, ivec2 cell) {
    ivec2 size = (rect.zw - rect.xy - 1 >> HIZ_CELL_SHIFT) + 1;
    int first_row = 2 * size.y - (2 * size.y >> level) + 2 * level;
    int rows_of_earlier_views = int(view_number) * 2 * (size.y + int(HIZ_LEVELS));
    return (rows_of_earlier_views + first_row + cell.y) * size.x + cell.x;
}
