#include "analysis/views/row_blocks.h"

#include "analysis/views/view_state.h"
#include "base/parallel.h"

static struct row_block describe_row(const struct profile *profile, uint32_t row)
{
	const struct samples *samples = &profile->samples;

	if (profile->events[samples->event[row]].lasts)
		return (struct row_block){ .last_ns = UINT64_MAX };
	return (struct row_block){ samples->time_ns[row], samples->time_ns[row],
				   samples->sample_count ? 0 : samples->period[row] };
}

static void describe_blocks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct view *view = context;
	const struct profile profile = *view->profile;

	for (size_t first = begin; first < end; first += ROWS_PER_BLOCK) {
		struct row_block block = describe_row(&profile, (uint32_t)first);

		for (size_t row = first + 1; row < MIN(end, first + ROWS_PER_BLOCK); row++)
			block = row_block_join(block, describe_row(&profile, (uint32_t)row));
		g_array_index(view->cache->row_blocks, struct row_block, first / ROWS_PER_BLOCK) =
			block;
	}
}

const struct row_block *view_row_blocks(const struct view *view)
{
	uint32_t count = view->profile->samples.count;
	GArray **blocks = &view->cache->row_blocks;

	if (!*blocks) {
		*blocks = g_array_new(false, false, sizeof(struct row_block));
		g_array_set_size(*blocks, count / ROWS_PER_BLOCK + 1);
		parallel_ranges(view->profile->options.jobs, count, ROWS_PER_JOB, describe_blocks,
				(void *)view);
	}
	return (const void *)(*blocks)->data;
}
