/* The list of events: joining those of several sources, unions, and the default. */
#include "profile/state.h"

/* This leaves room for derived events in the 16 bits of the event column. */
enum {
	MAX_RECORDED_EVENTS = 10000
};

bool event_has_member(const struct event *event, uint32_t id)
{
	for (guint i = 0; i < event->members->len; i++)
		if (event_member(event, i) == id)
			return true;
	return false;
}

struct short_text event_period_text(const struct event *event, uint64_t period)
{
	return event->unit == UNIT_NANOSECONDS ? text_duration(period)
	       : event->unit == UNIT_BYTES     ? text_bytes(period)
					       : text_count(period);
}

struct short_text event_size_text(const struct event *event, struct cost cost)
{
	if (event_shows_samples(event))
		return text_printf("%s sample%s", text_count(cost.samples).text,
				   cost.samples == 1 ? "" : "s");
	return text_printf("%s%s", event->unit == UNIT_COUNT ? "weight " : "",
			   event_period_text(event, cost.period).text);
}

/* An event can be recorded twice, and --event must be able to name each. */
static const char *unique_name(struct profile *profile, const char *name)
{
	GHashTable *uses = profile->state->event_names;
	unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) + 1;
	g_autofree char *unique = g_strdup_printf(use > 1 ? "%s#%u" : "%s", name, use);

	g_hash_table_insert(uses, (char *)profile_intern(profile, name), GUINT_TO_POINTER(use));
	return profile_intern(profile, unique);
}

static uint32_t append_event(struct profile *profile, struct event event)
{
	uint32_t id = profile->event_count++;

	profile_assert_unread(profile);
	event.detail_of = event.part_of = NO_ID;
	event.members = g_array_new(false, false, sizeof id);
	if (!event.is_union)
		g_array_append_val(event.members, id);
	profile->events = g_renew(struct event, profile->events, profile->event_count);
	profile->events[id] = event;
	return id;
}

static bool count_alike(const struct event *a, const struct event *b)
{
	return a->side == b->side && a->unit == b->unit && strcmp(a->quantity, b->quantity) == 0;
}

static uint32_t find_earlier_event(struct profile *profile, uint32_t source,
				   const struct event *like)
{
	struct profile_state *state = profile->state;
	enum sharing *sharing = &g_array_index(state->shares_event, enum sharing, source);
	uint32_t found = NO_ID;

	if (state->joining_source != source) {
		state->joining_source = source;
		state->earlier_event_count = profile->event_count;
		g_free(state->event_taken);
		state->event_taken = g_new0(bool, profile->event_count);
		*sharing = profile->event_count ? SHARES_NO_EVENT : SHARES_AN_EVENT;
	}
	for (uint32_t id = state->earlier_event_count; id-- > 0;) {
		if (!count_alike(&profile->events[id], like))
			continue;
		if (strcmp(like->quantity, "dummy") != 0)
			*sharing = SHARES_AN_EVENT;
		if (!state->event_taken[id] && !g_strcmp0(profile->events[id].core, like->core))
			found = id;
	}
	if (found != NO_ID)
		state->event_taken[found] = true;
	return found;
}

uint32_t profile_add_event(struct profile *profile, uint32_t source, struct event like)
{
	event_read_name(profile, &like);

	uint32_t id = find_earlier_event(profile, source, &like);

	if (id == NO_ID && profile->event_count == MAX_RECORDED_EVENTS)
		return NO_ID;
	if (id == NO_ID) {
		like.name = unique_name(profile, like.name);
		like.origin = profile->recorded_event_count++;
		id = append_event(profile, like);
	}
	profile->events[id].traits |= like.traits;
	profile->events[id].source_count++;
	return id;
}

bool events_check_shared(const struct profile *profile, GError **error)
{
	const enum sharing *sharing = (const void *)profile->state->shares_event->data;
	const char *other = NULL;

	for (uint32_t i = profile->source_count; i-- > 0;)
		other = sharing[i] == SHARES_AN_EVENT ? profile->sources[i].path : other;
	for (uint32_t i = 0; i < profile->source_count; i++)
		if (sharing[i] == SHARES_NO_EVENT)
			return error_set(error, ERROR_USAGE,
					 "%s and %s share no event, so they cannot be added up; "
					 "compare them with perfdive diff --baseline 'event NAME'",
					 other, profile->sources[i].path);
	return true;
}

static uint32_t derive(struct profile *profile, const char *name, uint32_t origin, bool is_union)
{
	const struct event *from = &profile->events[origin];
	struct event event = {
		.name = profile_intern(profile, name),
		.traits = from->traits,
		.chain_limit = from->chain_limit,
		.source_count = from->source_count,
		.derived = true,
		.is_union = is_union,
		.origin = origin,
	};

	event_read_name(profile, &event);
	return append_event(profile, event);
}

uint32_t profile_add_derived_event(struct profile *profile, const char *name, uint32_t origin)
{
	return derive(profile, name, origin, false);
}

uint32_t profile_add_union(struct profile *profile, const char *name, const uint32_t *members,
			   size_t count)
{
	uint32_t id = derive(profile, name, profile->events[members[0]].origin, true);
	struct event *event = &profile->events[id];

	event->unit = profile->events[members[0]].unit;
	event->lasts = event->on_cpu = true;
	g_array_append_vals(event->members, members, (guint)count);
	for (size_t i = 0; i < count; i++) {
		cost_add(&event->total, profile->events[members[i]].total);
		event->traits |= profile->events[members[i]].traits;
		event->lasts &= profile->events[members[i]].lasts;
		event->is_estimate |= profile->events[members[i]].is_estimate;
		event->on_cpu &= profile->events[members[i]].on_cpu;
	}
	return id;
}

void profile_count_rows(struct profile *profile, uint32_t first_row)
{
	const struct samples *samples = &profile->samples;

	for (uint32_t row = first_row; row < samples->count;) {
		uint16_t event = samples->event[row];
		struct cost run = { 0 };

		for (; row < samples->count && samples->event[row] == event; row++)
			cost_add(&run, (struct cost){ samples->period[row],
						      samples_in_row(samples, row) });
		cost_add(&profile->events[event].total, run);
	}
}

bool profile_require_event(struct profile *profile, uint32_t event, GError **error)
{
	uint32_t first_row = profile->samples.count;

	if (!profile->events[event].pending)
		return true;
	profile_assert_unread(profile);
	if (!profile->events[event].pending(profile, event, error))
		return false;
	profile->events[event].pending = NULL;
	profile_count_rows(profile, first_row);
	return true;
}
