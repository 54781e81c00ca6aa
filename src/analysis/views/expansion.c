#include "analysis/views/expansion.h"

#include "base/fatal.h"
#include "base/index.h"

enum {
	REMEMBERED_LISTS = 1 << 14
};

/* Neighbouring locations are mostly in the same functions, and then share an entry. */
static bool has_frames_of_previous(const struct names *names, uint32_t location)
{
	const uint32_t *first = &names->first_frame[location];

	if (!location || first[1] - first[0] != first[0] - first[-1])
		return false;
	for (uint32_t i = 0; i < first[1] - first[0]; i++)
		if (names->frame_functions[first[0] + i] != names->frame_functions[first[-1] + i])
			return false;
	return true;
}

/* Where an equal list lies, or else the new one. With fewer lists, more stay in the CPU's cache. */
static uint32_t share_list(const uint32_t *lists, uint32_t at, uint32_t *remembered)
{
	size_t size = (lists[at] + 1) * sizeof *lists;
	uint32_t *known = &remembered[XXH3_64bits(lists + at, size) % REMEMBERED_LISTS];

	if (memcmp(lists + *known, lists + at, size) != 0)
		*known = at;
	return *known;
}

void expansion_init(struct expansion *expansion, const struct view *view, struct frame_ids ids)
{
	const struct names *names = view->profile->names;
	const struct filter_set *filter_set = &view->state->filter_set;
	size_t room = (size_t)names->first_frame[names->location_count] + names->location_count + 1;
	uint32_t used = 1; /* the first list is the empty one */
	g_autofree uint32_t *remembered = g_new0(uint32_t, REMEMBERED_LISTS);

	if (room >= EXPANDS_TO_LIST)
		fatal_exit("the profile has more than 1,000,000,000 frames");
	*expansion = (struct expansion){
		.entries = big_realloc(NULL, names->location_count, sizeof(uint32_t)),
		.lists = big_realloc(NULL, room, sizeof(uint32_t)),
		.hidden = ids.id_of(ids.context, NO_ID),
	};
	expansion->lists[0] = 0;
	for (uint32_t location = 0; location < names->location_count; location++) {
		uint32_t *list = &expansion->lists[used], count = 0;

		if (ids.go_by_function && has_frames_of_previous(names, location)) {
			expansion->entries[location] = expansion->entries[location - 1];
			continue;
		}
		for (uint32_t frame = filter_set_first_frame(filter_set, location);
		     frame < names->first_frame[location + 1]; frame++)
			if (ids.include_hidden ||
			    filter_set_shows_frame(filter_set, location, frame))
				list[++count] = ids.id_of(ids.context, frame);
		list[0] = count;

		uint32_t at = count > 1 ? share_list(expansion->lists, used, remembered) : 0;

		expansion->entries[location] = count == 1 ? list[1] : EXPANDS_TO_LIST | at;
		expansion->widest = MAX(expansion->widest, count);
		used += at == used ? count + 1 : 0;
	}
}

void expansion_fini(struct expansion *expansion)
{
	g_free(expansion->entries);
	g_free(expansion->lists);
}
