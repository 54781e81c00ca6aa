#include "live/sampling_words.h"

#include "live/perf_flags.h"

static const struct {
	const char *name;
	uint64_t config;
} software_events[] = {
	{ "cpu-clock", PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS },
};

bool software_event_parse(const char *name, struct attr *attr)
{
	const char *side = strchrnul(name, ':');
	g_autofree char *bare = g_strndup(name, (size_t)(side - name));
	uint64_t excluded = !strcmp(side, ":u")   ? ATTR_BIT(ATTR_EXCLUDE_KERNEL)
			    : !strcmp(side, ":k") ? ATTR_BIT(ATTR_EXCLUDE_USER)
						  : 0;

	for (size_t i = 0; i < G_N_ELEMENTS(software_events) && (excluded || !*side); i++) {
		if (strcmp(bare, software_events[i].name) == 0) {
			*attr = (struct attr){ .type = PERF_TYPE_SOFTWARE,
					       .config = software_events[i].config,
					       .flags = excluded };
			return true;
		}
	}
	return false;
}

/* "cycles:ppp" and "mem:0x1000" have the same form. */
static bool names_tracepoints(const char *name)
{
	return g_regex_match_simple("^(?!mem:|sdt_)[\\w*?-]+:(?![ukhIGHpPSDWeb]+\\z)[\\w*?-]+\\z",
				    name, G_REGEX_RAW, 0);
}

static bool add_events(struct sampling_words *words, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	for (char **name = names; *name; name++) {
		if (!software_event_parse(*name, &(struct attr){ 0 }) && !names_tracepoints(*name))
			return false;
		g_ptr_array_add(words->events, g_strdup(*name));
	}
	return *names;
}

static bool set_call_graph(struct sampling_words *words, const char *method)
{
	guint64 size = 0;
	bool is_sized = g_str_has_prefix(method, "dwarf,") &&
			g_ascii_string_to_unsigned(method + strlen("dwarf,"), 10, 1, LARGEST_COPY,
						   &size, NULL);

	words->copies_stacks = is_sized || strcmp(method, "dwarf") == 0;
	words->copy_size = (uint32_t)((size + sizeof size - 1) / sizeof size * sizeof size);
	return words->copies_stacks || strcmp(method, "fp") == 0;
}

const char *sampling_words_init(struct sampling_words *words,
				const struct recorder_options *options)
{
	*words = (struct sampling_words){ .events = g_ptr_array_new_with_free_func(g_free) };
	if (!set_call_graph(words, options->call_graph))
		return options->call_graph;
	for (char **word = options->perf_flags; word && *word; word++) {
		const char *value;

		if ((value = perf_flag_value(&word, "-e", "--event"))) {
			if (!add_events(words, value))
				return value;
		} else if ((value = perf_flag_value(&word, "-c", "--count"))) {
			if (!g_ascii_string_to_unsigned(value, 10, 1, INT64_MAX, &words->period,
							NULL))
				return value;
		} else if (strcmp(*word, "-g") != 0) {
			return *word;
		}
	}
	return NULL;
}

void sampling_words_fini(struct sampling_words *words)
{
	g_ptr_array_unref(words->events);
}
