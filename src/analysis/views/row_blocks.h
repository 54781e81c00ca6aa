/* What each block of a profile's rows has in common, so that a pass can leave columns unread. */
#pragma once

#include "analysis/view.h"

enum {
	ROWS_PER_BLOCK = 256
};

struct row_block {
	uint64_t first_ns, last_ns; /* all time if it has a wait or a span */
	uint64_t period;            /* 0 unless all rows are one sample of this period */
};

/* Made on first use, for all views of the profile. */
const struct row_block *view_row_blocks(const struct view *view);

static inline struct row_block row_block_join(struct row_block a, struct row_block b)
{
	return (struct row_block){ MIN(a.first_ns, b.first_ns), MAX(a.last_ns, b.last_ns),
				   a.period == b.period ? a.period : 0 };
}

/* What some rising rows have in common, at least. */
static inline struct row_block row_blocks_of(const struct row_block *blocks, const uint32_t *rows,
					     size_t count)
{
	struct row_block common = blocks[rows[0] / ROWS_PER_BLOCK];

	for (size_t i = rows[0] / ROWS_PER_BLOCK + 1; i <= rows[count - 1] / ROWS_PER_BLOCK; i++)
		common = row_block_join(common, blocks[i]);
	return common;
}
