/* The kinds of span, and which of them a profile's events allow. */
#include "import/perf/derived/pairing.h"

#include "import/perf/derived/syscall_names.h"

#include <inttypes.h>

static void append_field_text(const struct label_source *source, GString *out)
{
	if (source->field != SIZE_MAX &&
	    !tracepoint_append_formatted(source->recording, source->sample, source->field, NULL,
					 out))
		g_string_truncate(out, 0);
}

static void append_syscall(const struct label_source *source, GString *out)
{
	const char *event = source->recording->attrs[source->sample->origin.attr].name;

	if (source->field != SIZE_MAX)
		syscall_append_name(source->recording->arch, source->is_32_bit_process,
				    source->number, event, out);
}

static void append_errno(const struct label_source *source, GString *out)
{
	if (source->field != SIZE_MAX)
		syscall_append_error(source->recording->arch, source->number, out);
}

/* Only a global lock has a name; most locks are members of other objects. */
static void append_lock(const struct label_source *source, GString *out)
{
	struct address_namer namer =
		source_address_namer(profile_row_source(source->profile, source->row));
	uint64_t distance = 0;
	const char *name = source->profile->options.no_stacks
				   ? NULL
				   : namer.name(namer.context, (uint64_t)source->number, &distance);

	if (name && !distance)
		g_string_append(out, name);
	else
		g_string_append_printf(out, "0x%" PRIx64, (uint64_t)source->number);
}

static void append_softirq(const struct label_source *source, GString *out)
{
	static const char *const names[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	if ((uint64_t)source->number < G_N_ELEMENTS(names))
		g_string_append_printf(out, "softirq:%s", names[source->number]);
	else
		g_string_append_printf(out, "softirq:%" PRId64, source->number);
}

/* x86 has an event for each of its own vectors: irq_vectors:local_timer_entry. */
static void append_vector(const struct label_source *source, GString *out)
{
	const char *name = strchr(source->recording->attrs[source->sample->origin.attr].name, ':');
	const char *end = name ? g_strrstr(name, "_entry") : NULL;

	if (end)
		g_string_append_len(out, name + 1, end - name - 1);
}

#define SYSCALL_LABELS \
	.labels = { \
		{ EVENT_HAS_SYSCALL, { "id", "__syscall_nr" }, .append = append_syscall }, \
		{ EVENT_HAS_ERRNO, { "ret" }, append_errno, .of_closer = true, .is_result = true } \
	}

/* clang-format off */
static const struct span_rule rules[] = {
	{ "syscall", "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", OWNER_THREAD, REOPENING_REPLACES,
	  SYSCALL_LABELS },
	{ "syscall", "syscalls:sys_enter_*", "syscalls:sys_exit_*", OWNER_THREAD, REOPENING_REPLACES,
	  SYSCALL_LABELS },
	{ "lock-wait", "lock:contention_begin", "lock:contention_end", OWNER_THREAD, REOPENING_CONTINUES,
	  { "lock_addr" },
	  .labels = { { EVENT_HAS_LOCK, { "lock_addr" }, .append = append_lock },
		      { EVENT_HAS_LOCK_TYPE, { "flags" }, .append = append_field_text } } },
	{ "block-io", "block:block_rq_issue", "block:block_rq_complete", OWNER_NONE, REOPENING_REPLACES,
	  { "dev", "sector" }, "nr_sector",
	  .labels = { { EVENT_HAS_DEVICE, { "dev" }, .append = append_field_text },
		      { EVENT_HAS_REQUEST_TYPE, { "rwbs" }, .append = append_field_text } } },
	{ "irq", "irq:irq_handler_entry", "irq:irq_handler_exit", OWNER_CPU, REOPENING_REPLACES, { "irq" },
	  .labels = { { EVENT_HAS_HANDLER, { "name" }, .append = append_field_text } } },
	{ "irq", "irq:softirq_entry", "irq:softirq_exit", OWNER_CPU, REOPENING_REPLACES, { "vec" },
	  .labels = { { EVENT_HAS_HANDLER, { "vec" }, .append = append_softirq } } },
	{ "irq", "irq_vectors:*_entry", "irq_vectors:*_exit", OWNER_CPU, REOPENING_REPLACES,
	  .labels = { { EVENT_HAS_HANDLER, .append = append_vector } } },
	{ "span:*", "*", "*__return", OWNER_THREAD, .reopening = REOPENING_NESTS },
};
/* clang-format on */

/* What the pattern's * stands for in a name; NULL if it does not fit. The caller frees it. */
static char *match(const char *pattern, const char *name)
{
	const char *star = strchr(pattern, '*');

	if (!star)
		return strcmp(pattern, name) == 0 ? g_strdup("") : NULL;

	size_t before = (size_t)(star - pattern), fixed = strlen(pattern) - 1;

	return strlen(name) > fixed && strncmp(name, pattern, before) == 0 &&
			       g_str_has_suffix(name, star + 1)
		       ? g_strndup(name + before, strlen(name) - fixed)
		       : NULL;
}

static char *fill_in(const char *pattern, const char *text)
{
	GString *name = g_string_new(pattern);

	g_string_replace(name, "*", text, 1);
	return g_string_free(name, false);
}

/* The tracepoints whose samples can be paired, from their names to their ids plus one. */
static GHashTable *list_tracepoints(const struct perf_import *import, const struct profile *profile)
{
	GHashTable *events = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < import->files->len; i++) {
		const struct perf_file *file = import->files->pdata[i];

		for (uint32_t id = file->attr_count; id-- > 0;) {
			const struct attr *attr = &file->records.recording->attrs[id];
			uint32_t event = file->event_of_attr[id];

			if (attr->type == PERF_TYPE_TRACEPOINT && attr_may_sample_every_event(attr))
				g_hash_table_insert(events, (char *)profile->events[event].quantity,
						    GUINT_TO_POINTER(event + 1));
		}
	}
	return events;
}

static uint32_t find_tracepoint(GHashTable *tracepoints, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(tracepoints, name)) - 1;
}

/* A probe's spans go without the name of its group, unless two groups have such a probe. */
static uint32_t event_for(struct profile *profile, const struct span_rule *rule, const char *stem,
			  uint32_t opener)
{
	const char *colon = strchr(stem, ':');
	g_autofree char *name = fill_in(rule->event, colon ? colon + 1 : stem);
	g_autofree char *long_name = fill_in(rule->event, stem);
	uint32_t id = profile_find_derived_event(profile, name);

	if (id != NO_ID && strcmp(name, long_name) == 0)
		return id;
	return events_add_lasting(profile, id == NO_ID ? name : long_name, opener,
				  rule->labels[0].kind, rule->labels[1].kind);
}

static void find_pairs(struct profile *profile, const struct span_rule *rule,
		       GHashTable *tracepoints, GArray *pairs)
{
	for (uint32_t opener = 0; opener < profile->recorded_event_count; opener++) {
		const char *name = profile->events[opener].quantity;
		g_autofree char *stem = match(rule->opener, name);
		g_autofree char *closer_name = stem ? fill_in(rule->closer, stem) : NULL;
		uint32_t closer = stem ? find_tracepoint(tracepoints, closer_name) : NO_ID;

		if (closer == NO_ID || find_tracepoint(tracepoints, name) != opener ||
		    !profile->events[opener].total.samples)
			continue;
		g_array_append_vals(pairs,
				    &(struct span_pair){ rule, opener, closer,
							 event_for(profile, rule, stem, opener) },
				    1);
		profile->events[opener].helper = profile->events[closer].helper = true;
	}
}

void derive_spans(const struct perf_import *import, struct profile *profile)
{
	g_autoptr(GHashTable) tracepoints = list_tracepoints(import, profile);
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct span_pair));
	uint32_t first_row = profile->samples.count;

	for (size_t i = 0; g_hash_table_size(tracepoints) && i < G_N_ELEMENTS(rules); i++)
		/* The events of single system calls repeat those of all. */
		if (strcmp(rules[i].event, "syscall") != 0 ||
		    profile_find_derived_event(profile, "syscall") == NO_ID)
			find_pairs(profile, &rules[i], tracepoints, pairs);
	if (pairs->len)
		pairing_add_rows(import, profile, (const void *)pairs->data, pairs->len);
	profile_count_rows(profile, first_row);
}

bool profile_add_span(struct profile *profile, const char *name, uint32_t opener, uint32_t closer,
		      uint32_t *event, GError **error)
{
	static const struct span_rule rule = { .owner = OWNER_THREAD,
					       .reopening = REOPENING_NESTS };
	const struct source *source = profile->sources;
	uint32_t first_row = profile->samples.count;

	if (!profile_require_records(profile, error))
		return false;
	for (size_t i = 0; i < 2 * (size_t)profile->source_count; i++) {
		uint32_t end = i % 2 ? closer : opener;
		const struct attr *attr = source_event_attr(profile, &profile->sources[i / 2], end);

		if (attr && !attr_may_sample_every_event(attr))
			return error_set(error, ERROR_USAGE,
					 "only some of %s were sampled; record it with /period=1/",
					 profile->events[end].name);
	}
	while (!source->records)
		source++;
	*event = events_add_lasting(profile, name, opener, 0, 0);
	pairing_add_rows(perf_file_of(source)->import, profile,
			 &(struct span_pair){ &rule, opener, closer, *event }, 1);
	profile_count_rows(profile, first_row);
	return true;
}
