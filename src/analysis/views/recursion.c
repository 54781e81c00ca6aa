#include "analysis/recursion.h"

#include "analysis/views/view_state.h"
#include "base/index.h"

enum {
	SEEN_WORDS = 8
};

/* The length of the shortest; 0 if there is none. */
static size_t last_cycle(const uint32_t *path, size_t length)
{
	for (size_t cycle = 1; cycle <= MIN(length / 2, LONGEST_CYCLE); cycle++)
		if (recursion_ends_in_cycle(path, length, cycle))
			return cycle;
	return 0;
}

size_t recursion_fold(uint32_t *path, size_t length)
{
	uint64_t seen[SEEN_WORDS] = { 0 }; /* a bit for each id, which others may share */
	size_t kept = 0;

	for (size_t i = 0; i < length; i++) {
		uint64_t *word = &seen[path[i] / 64 % SEEN_WORDS], bit = UINT64_C(1)
									 << path[i] % 64;

		path[kept++] = path[i];
		if (*word & bit)
			kept -= last_cycle(path, kept);
		*word |= bit;
	}
	return kept;
}

uint32_t *recursion_classes_new(const struct view *view)
{
	if (!view->state->filter_set.fold_recursion)
		return NULL;

	const struct names *names = view->profile->names;
	uint32_t *classes = big_new(uint32_t, view->profile->location_count + (size_t)1);
	SCOPED(index) lists; /* of functions: each is a shorter list and one more */

	index_init(&lists, sizeof(uint32_t[2]));
	for (uint32_t location = 0; location < view->profile->location_count; location++) {
		classes[location] = NO_ID;
		for (uint32_t frame = names->first_frame[location];
		     frame < names->first_frame[location + 1]; frame++) {
			uint32_t list[2] = { classes[location], names->frame_functions[frame] };

			if (view_shows_frame(view, location, frame))
				classes[location] = index_intern(&lists, list, sizeof list);
		}
	}
	return classes;
}

size_t recursion_fold_stack(const uint32_t *classes, const struct sequence *stack, uint32_t *kept)
{
	size_t count = 0;

	for (uint32_t i = 0; i < stack->length; i++)
		if (classes[stack->items[i]] != NO_ID)
			kept[count++] = classes[stack->items[i]];
	count = recursion_fold(kept, count);

	/* What is left is a subsequence: find it again. */
	for (uint32_t i = 0, found = 0; found < count; i++)
		if (classes[stack->items[i]] == kept[found])
			kept[found++] = i;
	return count;
}
