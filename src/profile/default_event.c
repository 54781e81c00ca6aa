/*
 * The default event is the whole of a quantity. A hybrid CPU records one for each kind of core, and
 * perf mem one for loads and one for stores, so those get unions.
 */
#include "profile/state.h"

static void add_core_union(struct profile *profile, uint32_t first, bool *joined)
{
	static const char *const suffixes[] = {
		[COUNTS_BOTH] = "", [COUNTS_USER] = ":u", [COUNTS_KERNEL] = ":k"
	};
	const struct event like = profile->events[first];
	g_autoptr(GArray) members = g_array_new(false, false, sizeof first);
	g_autoptr(GHashTable) cores = g_hash_table_new(g_str_hash, g_str_equal);

	/* An event that was recorded twice on one kind of core must not count twice. */
	for (uint32_t id = 0; id < profile->recorded_event_count; id++) {
		const struct event *event = &profile->events[id];

		if (event->side != like.side || strcmp(event->quantity, like.quantity) != 0)
			continue;
		joined[id] = true;
		if ((event->core ||
		     event->source_count + like.source_count <= profile->source_count) &&
		    g_hash_table_add(cores, (char *)(event->core ? event->core : "")))
			g_array_append_val(members, id);
	}

	g_autofree char *name = g_strconcat(like.quantity, suffixes[like.side], NULL);

	if (members->len > 1)
		profile_add_union(profile, name, (const void *)members->data, members->len);
}

static bool counts_memory_accesses(const struct event *event)
{
	return (g_str_has_prefix(event->quantity, "mem-loads") &&
		!g_str_has_prefix(event->quantity, "mem-loads-aux")) ||
	       g_str_has_prefix(event->quantity, "mem-stores");
}

static void add_memory_union(struct profile *profile)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(uint32_t));
	const char *quantity = NULL;
	bool differ = false;

	for (uint32_t id = 0; id < profile->recorded_event_count; id++) {
		const struct event *event = &profile->events[id];

		if (!counts_memory_accesses(event))
			continue;
		g_array_append_val(members, id);
		differ |= quantity && strcmp(quantity, event->quantity) != 0;
		quantity = event->quantity;
	}
	if (differ)
		profile_add_union(profile, "mem-accesses", (const void *)members->data,
				  members->len);
}

void events_add_unions(struct profile *profile)
{
	g_autofree bool *joined = g_new0(bool, profile->recorded_event_count);

	for (uint32_t id = 0; id < profile->recorded_event_count; id++)
		if (profile->events[id].core && !joined[id])
			add_core_union(profile, id, joined);
	add_memory_union(profile);
}

static uint32_t find_sampled(const struct profile *profile, const char *name)
{
	uint32_t id = profile_find_event(profile, name);

	return id != NO_ID && profile->events[id].total.samples ? id : NO_ID;
}

/* perf inject makes several samples of each Arm SPE operation, one for each of its effects. */
static uint32_t whole_of_injected_spe(const struct profile *profile, uint32_t first)
{
	static const char *const parts[] = { "l1d-miss",   "l1d-access",  "llc-miss",
					     "llc-access", "tlb-miss",    "tlb-access",
					     "branch",     "branch-miss", "remote-access",
					     NULL };
	uint32_t all = find_sampled(profile, "instructions");

	if (!g_strv_contains(parts, profile->events[first].name))
		return first;
	all = all != NO_ID ? all : find_sampled(profile, "memory");
	return all != NO_ID ? all : first;
}

/*
 * The first with samples, among those that most sources have. Text does not tell which was recorded
 * first, so there it is the one of CPU time.
 */
static uint32_t first_sampled_event(const struct profile *profile)
{
	uint32_t best = 0, most = 0;

	for (uint32_t id = 0; id < profile->recorded_event_count; id++) {
		const struct event *event = &profile->events[id];
		bool wins_tie = !profile->sources->records && event->on_cpu &&
				!profile->events[best].on_cpu;

		if (event->total.samples && !event->is_estimate &&
		    event->source_count + wins_tie > most) {
			best = id;
			most = event->source_count;
		}
	}
	return best;
}

void events_choose_default(struct profile *profile)
{
	if (profile->default_event != NO_ID || !profile->event_count)
		return;

	uint32_t first = whole_of_injected_spe(profile, first_sampled_event(profile));

	/* The widest union comes last. */
	profile->default_event = first;
	for (uint32_t id = profile->recorded_event_count; id < profile->event_count; id++)
		if (event_has_member(&profile->events[id], first))
			profile->default_event = id;
}

uint32_t profile_find_cpu_event(const struct profile *profile)
{
	if (profile->default_event != NO_ID && profile->events[profile->default_event].on_cpu &&
	    profile->events[profile->default_event].total.samples)
		return profile->default_event;
	for (uint32_t id = 0; id < profile->recorded_event_count; id++)
		if (profile->events[id].on_cpu && profile->events[id].total.samples)
			return id;
	return NO_ID;
}
