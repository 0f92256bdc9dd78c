// Append-only lists. Indices count from the start of the current view's stretch.
//
// What does not fit is dropped. The host sees the count, grows the list and draws the region again.

#include "graph/batch.glsl"

#define list_start(list) (view_index * list##_capacity)
#define list_length(list) min(list##_header.counts[view_index], list##_capacity)
#define list_item(list, index) texelFetch(list, int(list_start(list) + (index)))

#define fits(list, index) ((index) < list##_capacity)
#define put(list, index, item) list[list_start(list) + (index)] = item
#define note_overflow(list, end) atomicMax(list##_header.overflow, end)

// Yields the index of the first of `count` new items. No dispatch over the list will reach them.
#define count_items(list, count) atomicAdd(list##_header.counts[view_index], count)

// Lengthens the dispatch over a list, which already reaches `start` items, to reach `end`.
#define rows_for(list, length) ((min(length, list##_capacity) + (1u << list##_row_shift) - 1 >> list##_row_shift))
#define extend_dispatch(list, start, end) if (rows_for(list, end) > rows_for(list, start)) atomicMax(list##_header.rows, rows_for(list, end))

// Makes room for `count` items that a dispatch will run over, and declares `first` as their index.
#define reserve(list, count, first) uint first = count_items(list, count); extend_dispatch(list, first, first + (count))
#define append(list, item) { reserve(list, 1, appended); if (fits(list, appended)) put(list, appended, item); }
