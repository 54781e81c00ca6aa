#include "export/extract/sleeps.h"

#include "format/own_records.h"

/* Empty if the sample lies outside the range. */
static struct time_range kept_part(const struct view *view, const struct sample *sample,
				   struct sleep *sleep)
{
	if (!sleep_decode(sample->raw, profile_recording(view->profile)->swapped, sleep))
		return (struct time_range){ 0 };
	return (struct time_range){ MAX(sleep->from_ns, view->range.from_ns),
				    MIN(sleep->from_ns + sample->period, view->range.to_ns) };
}

void sleeps_choose(struct extract_scope *scope)
{
	const struct view *view = scope->view;
	const struct profile *profile = scope->profile;

	if (!selection_find(view->selection, FILTER_TIME))
		return;

	OWNED(selection) *selection = selection_copy(view->selection);

	selection_remove(selection, FILTER_TIME);

	OWNED(view) *untimed = view_new(view->profile, selection, NULL);

	for (uint32_t i = 0; untimed && i < untimed->row_count; i++) {
		uint32_t row = untimed->rows[i];
		struct sample sample;
		struct sleep sleep;

		if (row < profile->recorded_rows &&
		    profile->events[profile->samples.event[row]].is_estimate &&
		    profile_row_sample(profile, row, &sample))
			scope->chosen[row] = time_range_length(kept_part(view, &sample, &sleep));
	}
}

void sleep_clip(const struct view *view, struct sample *sample, GString *buffer)
{
	struct sleep sleep;
	struct time_range part = kept_part(view, sample, &sleep);

	if (!time_range_length(part))
		return;
	sleep.from_ns = part.from_ns;
	sample->period = time_range_length(part);
	sample->origin.time_ns = CLAMP(sample->origin.time_ns, part.from_ns, part.to_ns - 1);
	sample->raw = sleep_encode(
		sleep, (struct packer){ .out = g_string_truncate(buffer, 0),
					.swapped = profile_recording(view->profile)->swapped });
}
