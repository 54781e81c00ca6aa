#include "analysis/views/expansion.h"

void expansion_init(struct expansion *expansion, const struct view *view, bool hides,
		    frame_id_fn *id_of, void *context)
{
	const struct names *names = view->profile->names;
	const struct filter_set *filter_set = &view->state->filter_set;
	uint32_t location_count = view->profile->location_count, count = 0;

	expansion->first = big_new(uint32_t, (size_t)location_count + 1);
	expansion->ids = big_new(uint32_t, names->first_frame[location_count]);
	expansion->only = big_new(uint32_t, location_count);
	expansion->widest = 0;
	expansion->hidden = id_of(context, NO_ID);
	for (uint32_t location = 0; location < location_count; location++) {
		for (uint32_t frame = filter_set_first_frame(filter_set, location);
		     frame < names->first_frame[location + 1]; frame++)
			if (!hides || filter_set_shows_frame(filter_set, location, frame))
				expansion->ids[count++] = id_of(context, frame);
		expansion->first[location + 1] = count;
		expansion->only[location] =
			count == expansion->first[location] + 1 ? expansion->ids[count - 1] : NO_ID;
		expansion->widest = MAX(expansion->widest, count - expansion->first[location]);
	}
}

void expansion_fini(struct expansion *expansion)
{
	g_free(expansion->first);
	g_free(expansion->ids);
	g_free(expansion->only);
}
