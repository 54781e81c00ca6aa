#include "analysis/selection.h"

#include "analysis/filters/filter_syntax.h"

#include <inttypes.h>
#include <string.h>

static bool check_ids(const char *argument, GError **error)
{
	g_autoptr(GArray) list = parse_id_list(argument, error);

	return list != NULL;
}

static bool check_time(const char *argument, GError **error)
{
	struct time_bound bounds[2];

	return parse_time_bounds(argument, bounds, error);
}

static bool check_regex(const char *argument, GError **error)
{
	g_autoptr(GRegex) regex = parse_regex(argument, error);

	return regex != NULL;
}

static bool check_pair(const char *argument, GError **error)
{
	return strchr(argument, '=') ||
	       error_set(error, ERROR_USAGE, "'%s' is not KEY=VALUE", argument);
}

static bool check_length(const char *argument, GError **error)
{
	uint64_t length_ns;

	return parse_length(argument, &length_ns, error);
}

static bool check_words(const char *argument, GError **error)
{
	OWNED(selection) *selection = selection_new();

	return selection_add_words(selection, argument, error);
}

static bool check_event_pair(const char *argument, GError **error)
{
	g_auto(GStrv) ends = parse_event_pair(argument, error);

	return ends != NULL;
}

static const struct {
	struct filter_option option;
	bool (*check)(const char *argument, GError **error);
} kinds[FILTER_KIND_COUNT] = {
	[FILTER_PID] = { { "pid", "IDS", "keep these processes, such as 7,12-15" }, check_ids },
	[FILTER_TID] = { { "tid", "IDS", "keep these threads" }, check_ids },
	[FILTER_COMM] = { { "comm", "NAMES",
			    "keep threads of these names; * and a leading ! work" },
			  NULL },
	[FILTER_CPU] = { { "cpu", "CPUS", "keep samples on these CPUs" }, check_ids },
	[FILTER_DSO] = { { "dso", "NAMES", "keep samples that were executing these objects" },
			 NULL },
	[FILTER_KERNEL] = { { "kernel", NULL, "keep samples that were executing the kernel" },
			    NULL },
	[FILTER_TIME] = { { "time", "FROM,TO", "seconds from the first sample, or percentages" },
			  check_time },
	[FILTER_OUTSIDE] = { { "outside", "FROM,TO", "keep the time outside this range" },
			     check_time },
	[FILTER_FOCUS] = { { "focus", "REGEX", "keep stacks with a matching function" },
			   check_regex },
	[FILTER_IGNORE] = { { "ignore", "REGEX", "drop stacks with a matching function" },
			    check_regex },
	[FILTER_HIDE] = { { "hide", "REGEX", "drop matching frames; their callers get the cost" },
			  check_regex },
	[FILTER_HIDE_KERNEL] = { { "hide-kernel", NULL, "drop kernel frames" }, NULL },
	[FILTER_OWN_CODE] = { { "own-code", NULL,
				"drop frames of libraries, runtimes and the kernel" },
			      NULL },
	[FILTER_HIDE_IDLE] = { { "hide-idle", NULL, "drop the samples of idle CPUs" }, NULL },
	[FILTER_HIDE_IDLERS] = { { "hide-idlers", NULL,
				   "drop the threads that only wait for work" },
				 NULL },
	[FILTER_WHERE] = { { "where", "KEY=VALUE", "keep samples with this value of a sort key" },
			   check_pair },
	[FILTER_FOLD_RECURSION] = { { "fold-recursion", NULL, "show repeating calls once" }, NULL },
	[FILTER_LONGER] = { { "longer", "TIME", "keep waits and spans of at least this length" },
			    check_length },
	[FILTER_SHORTER] = { { "shorter", "TIME", "keep waits and spans shorter than this" },
			     check_length },
	[FILTER_DURING] = { { "during", "WORDS", "keep what a thread did in these waits or spans" },
			    check_words },
	[FILTER_MEANWHILE] = { { "meanwhile", "WORDS",
				 "keep what other threads did in these waits or spans" },
			       check_words },
	[FILTER_WAKERS] = { { "wakers", "WORDS", "keep what the wakers did during these waits" },
			    check_words },
	[FILTER_SPAN] = { { "span", "BEGIN,END", "pair two events of a thread into spans" },
			  check_event_pair },
	[FILTER_WEIGHT] = { { "weight", "FIELD", "weight samples by a tracepoint's field" }, NULL },
};

const struct filter_option *filter_option(enum filter_kind kind)
{
	return &kinds[kind].option;
}

static void clear_filter(void *filter)
{
	g_free(((struct filter *)filter)->argument);
	g_free(((struct filter *)filter)->function_name);
}

static void append_filter(struct selection *selection, enum filter_kind kind, const char *argument)
{
	struct filter filter = { .kind = kind,
				 .argument =
					 kinds[kind].option.argument ? g_strdup(argument) : NULL };

	g_array_append_val(selection->filters, filter);
}

static void append_copy(struct selection *selection, const struct filter *filter)
{
	struct filter copy = { filter->kind, g_strdup(filter->argument),
			       g_strdup(filter->function_name) };

	g_array_append_val(selection->filters, copy);
}

struct selection *selection_new(void)
{
	struct selection *selection = g_new0(struct selection, 1);

	selection->filters = g_array_new(false, false, sizeof(struct filter));
	g_array_set_clear_func(selection->filters, clear_filter);
	return selection;
}

struct selection *selection_copy(const struct selection *selection)
{
	struct selection *copy = selection_new();

	copy->event = g_strdup(selection->event);
	copy->all_events = selection->all_events;
	copy->skips_looks = selection->skips_looks;
	copy->no_inline = selection->no_inline;
	copy->whole_lengths = selection->whole_lengths;
	for (guint i = 0; i < selection->filters->len; i++)
		append_copy(copy, selection_filter(selection, i));
	return copy;
}

void selection_free(struct selection *selection)
{
	g_free(selection->event);
	g_array_unref(selection->filters);
	g_free(selection);
}

void selection_set_event(struct selection *selection, const char *name)
{
	char *copy = g_strdup(name); /* first, since `name` may be the old one */

	g_free(selection->event);
	selection->event = copy;
}

bool selection_add(struct selection *selection, enum filter_kind kind, const char *argument,
		   GError **error)
{
	if (kinds[kind].option.argument && !argument)
		return error_set(error, ERROR_USAGE, "--%s needs %s", kinds[kind].option.name,
				 kinds[kind].option.argument);
	if (kinds[kind].check && !kinds[kind].check(argument, error)) {
		g_prefix_error(error, "--%s: ", kinds[kind].option.name);
		return false;
	}
	append_filter(selection, kind, argument);
	return true;
}

/* Bytes that are not plain text go as escapes, so that the pattern can be shown and copied. */
char *filter_argument_for_name(const char *name)
{
	GString *pattern = g_string_new("^");

	for (const char *at = name; *at; at++) {
		if (strchr("\\^$.|?*+()[]{}", *at))
			g_string_append_c(pattern, '\\');
		if (g_ascii_isprint(*at))
			g_string_append_c(pattern, *at);
		else
			g_string_append_printf(pattern, "\\x%02x", (uint8_t)*at);
	}
	return g_string_free(g_string_append_c(pattern, '$'), false);
}

void selection_add_function(struct selection *selection, enum filter_kind kind, const char *name)
{
	struct filter filter = { kind, filter_argument_for_name(name), g_strdup(name) };

	g_assert(kinds[kind].check == check_regex);
	g_array_append_val(selection->filters, filter);
}

/* Takes one option from *words, with its argument either after an = or in the next word. */
static bool take_option(struct selection *selection, char ***words, GError **error)
{
	char *name = *(*words)++;

	name += strspn(name, "-");

	char *argument = strchr(name, '=');
	enum filter_kind kind = 0;

	if (argument)
		*argument++ = '\0';
	while (kind < FILTER_KIND_COUNT && strcmp(name, kinds[kind].option.name) != 0)
		kind++;

	bool is_event = strcmp(name, "event") == 0;

	if (!argument && **words &&
	    (is_event || (kind < FILTER_KIND_COUNT && kinds[kind].option.argument)))
		argument = *(*words)++;
	if (kind < FILTER_KIND_COUNT)
		return selection_add(selection, kind, argument, error);
	if (strcmp(name, "no-inline") == 0)
		selection->no_inline = true;
	else if (is_event && argument)
		selection_set_event(selection, argument);
	else if (is_event)
		return error_set(error, ERROR_USAGE, "--event needs NAME");
	else
		return error_set(
			error, ERROR_USAGE,
			"'%s' is not a filter; try tid, comm, dso, time, focus, ignore or hide",
			name);
	return true;
}

bool selection_add_words(struct selection *selection, const char *line, GError **error)
{
	g_auto(GStrv) words = NULL;
	OWNED(selection) *trial = selection_copy(selection);

	if (!line[strspn(line, " \t")])
		return true;
	if (!g_shell_parse_argv(line, NULL, &words, NULL))
		return error_set(error, ERROR_USAGE, "a quote is not closed");
	for (char **rest = words; *rest;)
		if (!take_option(trial, &rest, error))
			return false;

	struct selection before = *selection;

	*selection = *trial;
	*trial = before;
	return true;
}

bool selection_has_filter(const struct selection *selection, const struct filter *wanted)
{
	for (guint i = 0; i < selection->filters->len; i++)
		if (selection_filter(selection, i)->kind == wanted->kind &&
		    g_strcmp0(selection_filter(selection, i)->argument, wanted->argument) == 0)
			return true;
	return false;
}

void selection_change_stacks_like(struct selection *selection, const struct selection *model)
{
	for (guint i = 0; i < model->filters->len; i++) {
		const struct filter *filter = selection_filter(model, i);

		if (filter_changes_stacks(filter->kind) && !selection_has_filter(selection, filter))
			append_copy(selection, filter);
	}
}

const struct filter *selection_find(const struct selection *selection, enum filter_kind kind)
{
	for (guint i = selection->filters->len; i-- > 0;)
		if (selection_filter(selection, i)->kind == kind)
			return selection_filter(selection, i);
	return NULL;
}

bool selection_remove(struct selection *selection, enum filter_kind kind)
{
	guint before = selection->filters->len;

	for (guint i = before; i-- > 0;)
		if (selection_filter(selection, i)->kind == kind)
			g_array_remove_index(selection->filters, i);
	return selection->filters->len < before;
}

void selection_set_length(struct selection *selection, enum filter_kind kind, uint64_t length_ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; length_ns && length_ns % 1000 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
		length_ns /= 1000;

	g_autofree char *argument = g_strdup_printf("%" PRIu64 "%s", length_ns, units[unit]);

	selection_remove(selection, kind);
	append_filter(selection, kind, argument);
}

static void append_option(GPtrArray *words, const char *dashes, const char *name,
			  const char *argument)
{
	g_ptr_array_add(words, g_strconcat(dashes, name, NULL));
	if (argument)
		g_ptr_array_add(words, g_strdup(argument));
}

static void append_options(const struct selection *selection, const char *dashes, GPtrArray *words)
{
	if (selection->event)
		append_option(words, dashes, "event", selection->event);
	for (guint i = 0; i < selection->filters->len; i++) {
		const struct filter *filter = selection_filter(selection, i);

		append_option(words, dashes, kinds[filter->kind].option.name, filter->argument);
	}
	if (selection->no_inline)
		append_option(words, dashes, "no-inline", NULL);
}

void selection_append_words(const struct selection *selection, GPtrArray *words)
{
	append_options(selection, "--", words);
}

/* Backslashes nest more readably than the quotes of g_shell_quote. */
static void append_word(GString *line, const char *word)
{
	bool plain = *word && *word != '#' && !strpbrk(word, " \t\n'\"\\");

	g_string_append(line, line->len ? " " : "");
	g_string_append(line, plain ? "" : "\"");
	for (; *word; word++)
		g_string_append_c(g_string_append(line, strchr("\"\\", *word) ? "\\" : ""), *word);
	g_string_append(line, plain ? "" : "\"");
}

char *selection_to_line(const struct selection *selection)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	GString *line = g_string_new(NULL);

	append_options(selection, "", words);
	for (guint i = 0; i < words->len; i++)
		append_word(line, words->pdata[i]);
	return g_string_free(line, false);
}

bool selection_extends(const struct selection *selection, const struct selection *start)
{
	bool extends = g_strcmp0(selection->event, start->event) == 0 &&
		       selection->no_inline == start->no_inline &&
		       selection->all_events == start->all_events &&
		       selection->skips_looks == start->skips_looks &&
		       selection->whole_lengths == start->whole_lengths &&
		       selection->filters->len >= start->filters->len;

	for (guint i = 0; extends && i < start->filters->len; i++) {
		const struct filter *ours = selection_filter(selection, i);
		const struct filter *theirs = selection_filter(start, i);

		extends = ours->kind == theirs->kind &&
			  g_strcmp0(ours->argument, theirs->argument) == 0;
	}
	return extends;
}

bool selections_equal(const struct selection *a, const struct selection *b)
{
	return a->filters->len == b->filters->len && selection_extends(a, b);
}
