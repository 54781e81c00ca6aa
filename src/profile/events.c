/* The list of events: the recorded ones, and those that can be derived from them. */
#include "profile/state.h"

static struct event *append_event(struct profile *profile, const char *name, uint32_t attr,
				  enum event_kind kind)
{
	profile->events = g_renew(struct event, profile->events, profile->event_count + 1);

	struct event *event = &profile->events[profile->event_count++];

	*event = (struct event){
		.name = g_strdup(name),
		.attr = attr,
		.kind = kind,
		.derived = kind != EVENT_RECORDED,
		.sample_type = attr < profile->event_count - 1
				       ? profile->events[attr].sample_type
				       : profile->recording->attrs[attr].sample_type,
		.detail_of = NO_ID,
		.members = g_array_new(false, false, sizeof(uint32_t)),
	};
	event_read_name(event);
	return event;
}

uint32_t events_add(struct profile *profile, const char *name, uint32_t attr, enum event_kind kind)
{
	uint32_t index = profile->event_count;
	struct event *event = append_event(profile, name, attr, kind);

	event->waiting = kind == EVENT_WAITS;
	event->pending = kind >= EVENT_LATENCY;
	event->unit = event->waiting ? UNIT_NANOSECONDS : UNIT_COUNT;
	g_array_append_val(event->members, index);
	return index;
}

uint32_t events_add_union(struct profile *profile, const char *name, const uint32_t *members,
			  size_t count)
{
	struct event *event =
		append_event(profile, name, profile->events[members[0]].attr, EVENT_UNION);

	event->unit = profile->events[members[0]].unit;
	g_array_append_vals(event->members, members, (guint)count);
	for (size_t i = 0; i < count; i++)
		cost_add(&event->total, profile->events[members[i]].total);
	return profile->event_count - 1;
}

void events_count_rows(struct profile *profile, uint32_t first_row)
{
	const struct samples *samples = &profile->samples;

	for (uint32_t row = first_row; row < samples->count;) {
		uint16_t event = samples->event[row];
		struct cost run = { 0 };

		for (; row < samples->count && samples->event[row] == event; row++)
			cost_add(&run, (struct cost){ samples->period[row], 1 });
		cost_add(&profile->events[event].total, run);
	}
}

bool attr_counts_cpu_time(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK) &&
	       (!attr_has_flag(attr, ATTR_FREQ) ||
		(attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)));
}

/* An event can be recorded twice, and --event must be able to name each. */
static void add_recorded(struct profile *profile)
{
	g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);

	for (uint32_t i = 0; i < profile->recording->attr_count; i++) {
		const struct attr *attr = &profile->recording->attrs[i];
		unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, attr->name)) + 1;
		g_autofree char *name = g_strdup_printf(use > 1 ? "%s#%u" : "%s", attr->name, use);

		g_hash_table_insert(uses, attr->name, GUINT_TO_POINTER(use));
		events_add(profile, name, i, EVENT_RECORDED);
		if (attr_counts_cpu_time(attr) || attr_holds_waits(attr))
			profile->events[i].unit = UNIT_NANOSECONDS;
	}
}

/* --call-graph dwarf asks for a data address and source too, which most events cannot give. */
static void drop_empty_memory_fields(struct profile *profile)
{
	enum {
		SAMPLES_TO_TRY = 256,
		MEMORY_FIELDS = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC
	};
	const uint64_t access_kinds = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE) |
				      PERF_MEM_S(OP, PFETCH) | PERF_MEM_S(OP, EXEC);
	g_autofree uint32_t *tried = g_new0(uint32_t, profile->event_count);
	uint64_t asked = 0;
	struct sample sample;

	for (uint32_t i = 0; i < profile->event_count; i++) {
		asked |= profile->events[i].sample_type & MEMORY_FIELDS;
		profile->events[i].sample_type &= ~(uint64_t)MEMORY_FIELDS;
	}
	for (uint32_t row = 0; asked && row < profile->samples.count; row++) {
		uint16_t event = profile->samples.event[row];

		if (tried[event]++ >= SAMPLES_TO_TRY)
			continue;
		profile_row_sample(profile, row, &sample);
		if (sample.addr)
			profile->events[event].sample_type |= PERF_SAMPLE_ADDR;
		if ((sample.data_src & access_kinds) || (sample.data_src & PERF_MEM_S(LVL, HIT)))
			profile->events[event].sample_type |= PERF_SAMPLE_DATA_SRC;
	}
}

/* A hybrid CPU records each event once for each kind of core. */
static void add_hybrid_unions(struct profile *profile)
{
	g_autoptr(GHashTable) members_by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	for (uint32_t i = 0; i < profile->recording->attr_count; i++) {
		static const char *const suffixes[] = {
			[COUNTS_BOTH] = "", [COUNTS_USER] = ":u", [COUNTS_KERNEL] = ":k"
		};
		const struct event *event = &profile->events[i];
		g_autofree char *name =
			event->core ? g_strconcat(event->quantity, suffixes[event->side], NULL)
				    : NULL;
		GArray *members = name ? g_hash_table_lookup(members_by_name, name) : NULL;

		if (name && !members) {
			members = g_array_new(false, false, sizeof i);
			g_hash_table_insert(members_by_name, name, members);
			g_ptr_array_add(names, g_steal_pointer(&name));
		}
		if (members)
			g_array_append_val(members, i);
	}
	for (guint i = 0; i < names->len; i++) {
		const GArray *members = g_hash_table_lookup(members_by_name, names->pdata[i]);

		if (members->len > 1)
			events_add_union(profile, names->pdata[i], (const void *)members->data,
					 members->len);
	}
}

/* The first attr's gets the plain name; further ones say whose they are. */
static uint32_t add_pending(struct profile *profile, const char *stem, uint32_t attr, bool first,
			    enum event_kind kind)
{
	g_autofree char *name =
		g_strconcat(stem, first ? NULL : "/", profile->events[attr].name, NULL);

	return events_add(profile, name, attr, kind);
}

static void add_pending_events(struct profile *profile)
{
	bool first_branches = true, first_latency = true;

	for (uint32_t i = 0; i < profile->recording->attr_count; i++) {
		const struct attr *attr = &profile->recording->attrs[i];

		if (!profile->events[i].total.samples)
			continue;
		if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
		    !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
			uint32_t all = add_pending(profile, "branch-stack", i, first_branches,
						   EVENT_BRANCHES);

			add_pending(profile, "branch-stack:mispredicted", i, first_branches,
				    EVENT_MISPREDICTIONS);
			add_pending(profile, "branch-stack:cycles", i, first_branches,
				    EVENT_BRANCH_CYCLES);
			profile->events[all + 1].detail_of = profile->events[all + 2].detail_of =
				all;
			first_branches = false;
		}
		if ((profile->events[i].sample_type & PERF_SAMPLE_DATA_SRC) &&
		    (attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE)) {
			add_pending(profile, "mem-latency", i, first_latency, EVENT_LATENCY);
			first_latency = false;
		}
	}
}

void events_create(struct profile *profile)
{
	add_recorded(profile);
	events_count_rows(profile, 0);
	drop_empty_memory_fields(profile);
	add_hybrid_unions(profile);
	events_add_waits(profile);
	add_pending_events(profile);
}
