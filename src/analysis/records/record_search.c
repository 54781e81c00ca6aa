/* Finding a record by its line in the list. */
#include "analysis/records/inspector.h"
#include "analysis/records/record_list.h"
#include "base/parallel.h"

enum {
	LINES_PER_JOB = 512
};

struct record_search {
	const struct record_list *list;
	struct pattern *pattern;
	bool backward, takes_many_lines;
	size_t start;
	struct progress *progress;
	struct inspector **inspectors; /* by worker */
	atomic_size_t found;           /* in steps from the start */
};

static size_t index_after(const struct record_search *search, size_t steps)
{
	size_t count = search->list->count;
	size_t index = search->start + (search->backward ? count - steps : steps);

	return index < count ? index : index - count;
}

/* Lines can be searched as one text if nothing in the pattern can match or see a line break. */
static bool takes_many_lines(const GRegex *regex)
{
	static const char may_cross_lines[] = "\\\\[^[:punct:]bdwS]|\\([?*]|\\[[:^]";

	return g_regex_get_compile_flags(regex) & G_REGEX_MULTILINE &&
	       !g_regex_match_simple(may_cross_lines, g_regex_get_pattern(regex), G_REGEX_RAW, 0);
}

/* In a loop of its own, so that the cache misses overlap. Unless inlined, GCC drops it. */
static inline __attribute__((always_inline)) void
prefetch_stacks(const struct record_search *search, size_t begin, size_t end)
{
	const struct profile *profile = search->list->profile;

	for (size_t i = begin; i < end; i++) {
		uint32_t row = record_list_row(search->list, index_after(search, i));

		if (row != NO_ID)
			__builtin_prefetch(
				sequences_get(profile->stacks, profile->samples.stack[row]));
	}
}

static void append_line(const struct record_list *list, size_t index, struct inspector *inspector,
			GString *out)
{
	uint32_t row = record_list_row(list, index);
	struct record record = row == NO_ID ? record_list_get(list, index)
					    : (struct record){ .type = PERF_RECORD_SAMPLE };

	record_type_append(record.type, out);
	g_string_append_c(out, ' ');
	if (row == NO_ID)
		inspector_append_summary(inspector, &record, out);
	else
		inspector_append_row(inspector, row, out);
}

static void search_piece(void *context, size_t begin, size_t end, unsigned worker)
{
	struct record_search *search = context;
	const struct record_list *list = search->list;
	g_autoptr(GString) text = g_string_new(NULL);

	size_t line_ends[LINES_PER_JOB];

	if (search->found < begin || progress_cancelled(search->progress))
		return;
	progress_add(search->progress, end - begin);
	if (!search->inspectors[worker])
		search->inspectors[worker] = inspector_new(list->profile, list->source);
	prefetch_stacks(search, begin, end);
	for (size_t i = begin; i < end; i++) {
		append_line(list, index_after(search, i), search->inspectors[worker], text);
		line_ends[i - begin] = text->len;
		g_string_append_c(text, '\n');
	}

	/*
	 * Starting a match costs much more than matching one line, so try all lines at once first.
	 */
	if (search->takes_many_lines && !pattern_matches(search->pattern, text->str))
		return;
	for (size_t i = begin, start = 0; i < end; start = line_ends[i++ - begin] + 1) {
		text->str[line_ends[i - begin]] = '\0';
		if (!pattern_matches(search->pattern, text->str + start))
			continue;
		for (size_t known = search->found;
		     i < known && !atomic_compare_exchange_weak(&search->found, &known, i);)
			;
		return;
	}
}

bool record_list_search(const struct record_list *list, struct pattern *pattern, bool backward,
			size_t limit, struct progress *progress, size_t *at)
{
	unsigned jobs = list->profile->options.jobs;
	g_autofree struct inspector **inspectors = g_new0(struct inspector *, jobs);
	struct record_search search = {
		.list = list,
		.pattern = pattern,
		.backward = backward,
		.takes_many_lines = takes_many_lines(pattern->regex),
		.start = *at,
		.progress = progress,
		.inspectors = inspectors,
		.found = SIZE_MAX,
	};

	if (!list->count)
		return false;
	limit = MIN(limit, list->count);
	progress_begin(progress, "searching", limit);
	parallel_ranges(jobs, limit, LINES_PER_JOB, search_piece, &search);
	for (unsigned worker = 0; worker < jobs; worker++)
		g_clear_pointer(&inspectors[worker], inspector_free);
	*at = index_after(&search, MIN(search.found, limit));
	return search.found != SIZE_MAX && !progress_cancelled(progress);
}
