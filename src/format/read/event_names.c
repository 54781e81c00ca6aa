/* Names every event: with a stored name if there is one, or else by its type and config. */
#include "format/layout/codec.h"
#include "format/own_records.h"
#include "format/simpleperf.h"
#include "format/state.h"

#include <inttypes.h>

/* Takes ownership of the name, and frees it if the attr already has one. */
static void set_default_name(struct attr *attr, char *name)
{
	if (attr->name && !*attr->name)
		g_clear_pointer(&attr->name, g_free);
	if (attr->name || !name || !*name)
		g_free(name);
	else
		attr->name = name;
}

static void read_event_descriptions(struct recording *recording)
{
	struct cursor cursor = recording_feature(recording, FEATURE_EVENTS);
	uint32_t count = cursor_u32(&cursor), attr_size = cursor_u32(&cursor);

	for (uint32_t attr = 0; attr < MIN(count, recording->attr_count); attr++) {
		uint32_t id_count = (cursor_bytes(&cursor, attr_size), cursor_u32(&cursor));

		set_default_name(&recording->attrs[attr],
				 bytes_to_string(feature_read_string(&cursor)));

		struct words ids = cursor_words(&cursor, id_count);

		for (size_t i = 0; i < ids.count; i++)
			recording_add_id(recording, attr, words_get(ids, i));
	}
}

/* simpleperf has a line "name,type,config" for each event, and a name may have commas. */
static void read_event_type_info(struct recording *recording)
{
	const char *info = simpleperf_meta(recording, "event_type_info");
	g_auto(GStrv) lines = g_strsplit(info ? info : "", "\n", (int)recording->attr_count + 1);

	for (uint32_t i = 0; i < recording->attr_count && lines[i]; i++) {
		char *comma = strrchr(lines[i], ',');

		if (comma && (comma = g_strrstr_len(lines[i], comma - lines[i], ",")))
			set_default_name(&recording->attrs[i],
					 g_strndup(lines[i], (size_t)(comma - lines[i])));
	}
}

static void read_event_types(struct recording *recording)
{
	const GArray *entries = recording->state->event_types;

	for (uint32_t i = 0; i < MIN(entries->len, recording->attr_count); i++) {
		struct cursor entry =
			cursor_over(g_array_index(entries, struct bytes, i), recording->swapped);

		if (cursor_u64(&entry) == recording->attrs[i].config)
			set_default_name(&recording->attrs[i],
					 bytes_to_string(cursor_rest(&entry)));
	}
}

static char *cache_event_name(uint64_t config)
{
	static vocabulary caches = { "L1-dcache", "L1-icache", "LLC",  "dTLB",
				     "iTLB",      "branch",    "node", NULL };
	static vocabulary accesses = { "loads", "stores", "prefetches", NULL };
	static vocabulary misses = { "load-misses", "store-misses", "prefetch-misses", NULL };
	const char *cache = vocabulary_word(caches, config & 0xff);
	const char *what = vocabulary_word(config >> 16 ? misses : accesses, config >> 8 & 0xff);

	return cache && what && config >> 16 <= 1 ? g_strconcat(cache, "-", what, NULL) : NULL;
}

/* NULL where there is no better name than the numbers. */
static char *known_name(const struct attr *attr)
{
	static vocabulary hardware = { "cycles",
				       "instructions",
				       "cache-references",
				       "cache-misses",
				       "branches",
				       "branch-misses",
				       "bus-cycles",
				       "stalled-cycles-frontend",
				       "stalled-cycles-backend",
				       "ref-cycles",
				       NULL };
	static vocabulary software = { "cpu-clock",
				       "task-clock",
				       "page-faults",
				       "context-switches",
				       "cpu-migrations",
				       "minor-faults",
				       "major-faults",
				       "alignment-faults",
				       "emulation-faults",
				       "dummy",
				       "bpf-output",
				       "cgroup-switches",
				       NULL };

	/* On hybrid machines the upper half of a hardware event's config selects the PMU. */
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return g_strdup(vocabulary_word(hardware, (uint32_t)attr->config));
	case PERF_TYPE_HW_CACHE:
		return cache_event_name((uint32_t)attr->config);
	case PERF_TYPE_SOFTWARE:
		return g_strdup(vocabulary_word(software, attr->config));
	case OWN_EVENT_TYPE:
		return g_strdup(SLEEPERS_NAME);
	case PERF_TYPE_RAW:
		return g_strdup_printf("r%" PRIx64, attr->config);
	case PERF_TYPE_BREAKPOINT:
		return g_strdup_printf("mem:0x%" PRIx64 ":%s%s%s", attr->config1,
				       attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
				       attr->bp_type & 4 ? "x" : "");
	default:
		return NULL;
	}
}

static char *make_name(const struct attr *attr)
{
	g_autofree char *known = known_name(attr);
	bool user = !attr_has_flag(attr, ATTR_EXCLUDE_USER);
	bool kernel = !attr_has_flag(attr, ATTR_EXCLUDE_KERNEL);
	const char *place = user == kernel ? "" : user ? "u" : "k";
	int precision = (int)(attr->flags >> ATTR_PRECISE_IP & 3);

	if (!known)
		return g_strdup_printf("type%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
				       attr->config);
	return g_strdup_printf("%s%s%s%.*s", known, *place || precision ? ":" : "", place,
			       precision, "ppp");
}

void recording_name_events(struct recording *recording)
{
	read_event_descriptions(recording);
	read_event_type_info(recording);
	read_event_types(recording);
	for (uint32_t i = 0; i < recording->attr_count; i++) {
		struct attr *attr = &recording->attrs[i];

		if (!attr->name && attr->type == PERF_TYPE_TRACEPOINT)
			set_default_name(attr, tracepoint_name(recording, i));
		set_default_name(attr, make_name(attr));
	}
}
