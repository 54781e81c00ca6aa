#include "cli/inputs.h"

#include "analysis/keys.h"
#include "analysis/warnings.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/meter.h"
#include "import/import.h"

#include <stdio.h>

void notice(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *line = g_strdup_vprintf(format, arguments);
	g_autofree char *printable = text_printable(line);

	va_end(arguments);
	fprintf(stderr, "perfdive: %s\n", printable);
}

void notice_all(const GPtrArray *lines)
{
	for (guint i = 0; i < lines->len; i++)
		notice("%s", (const char *)lines->pdata[i]);
}

bool inputs_check(struct invocation *invocation, GError **error)
{
	static char default_input[] = "perf.data";

	if (!invocation->inputs->len && !g_file_test(default_input, G_FILE_TEST_EXISTS))
		return error_set(
			error, ERROR_IO,
			"there is no perf.data here; record one with: perfdive record -- COMMAND");
	if (!invocation->inputs->len)
		g_ptr_array_add(invocation->inputs, default_input);
	return symbol_options_check(&invocation->load.symbols, error);
}

struct loading {
	const struct invocation *invocation;
	struct progress *progress; /* of the new side */
	struct profile **profiles[SIDE_COUNT];
	GError *errors[SIDE_COUNT];
};

static void load_side(void *context, size_t side, unsigned worker G_GNUC_UNUSED)
{
	struct loading *loading = context;
	const struct invocation *invocation = loading->invocation;
	const GPtrArray *paths = side == NEW_SIDE ? invocation->inputs : invocation->bases;

	*loading->profiles[side] = profile_open_all(
		(const char *const *)paths->pdata, paths->len, &invocation->load,
		side == NEW_SIDE ? loading->progress : NULL, &loading->errors[side]);
}

static bool reads_standard_input(GPtrArray *paths)
{
	return g_ptr_array_find_with_equal_func(paths, "-", g_str_equal, NULL);
}

/* Parts of a load are single-threaded, so both sides load in parallel. */
bool inputs_load(struct inputs *inputs, struct invocation *invocation, GError **error)
{
	if (!inputs_check(invocation, error))
		return false;
	if (reads_standard_input(invocation->inputs) && reads_standard_input(invocation->bases))
		return error_set(error, ERROR_USAGE, "only one side can be standard input");

	OWNED(meter) *meter = meter_start(true);
	struct loading loading = {
		invocation, meter_progress(meter),
		.profiles = { [NEW_SIDE] = &inputs->profile, [BASE_SIDE] = &inputs->base_profile }
	};

	parallel_for(invocation->load.jobs, invocation->bases->len ? SIDE_COUNT : 1, load_side,
		     &loading);

	g_autoptr(GError) now = loading.errors[NEW_SIDE];
	g_autoptr(GError) base = loading.errors[BASE_SIDE];

	if (!now && !base)
		return true;
	g_propagate_error(error, g_error_copy(now ? now : base));
	return false;
}

bool inputs_open(struct inputs *inputs, struct invocation *invocation, GError **error)
{
	OWNED(selection) *baseline = invocation->baseline ? selection_new() : NULL;

	if ((invocation->by || invocation->per) && !baseline && !invocation->bases->len)
		return error_set(error, ERROR_USAGE, "--by and --per need --base or --baseline");
	if ((baseline && !selection_add_words(baseline, invocation->baseline, error)) ||
	    !inputs_load(inputs, invocation, error))
		return false;
	selection_prefer_event(invocation->selection, inputs->profile, invocation->keys);

	struct query query = { .selection = invocation->selection,
			       .comparing = baseline || inputs->base_profile,
			       .baseline = baseline,
			       .measure = invocation->measure };

	if (!query_prepare(&query, inputs->profile, inputs->base_profile, error))
		return false;
	inputs->engine = query_engine_new(inputs->profile, inputs->base_profile);
	return query_run(inputs->engine, &query, &inputs->answer, error);
}

void inputs_fini(struct inputs *inputs)
{
#ifndef PERFDIVE_SANITIZED
	*inputs = (struct inputs){ 0 };
#endif
	g_clear_pointer(&inputs->engine, query_engine_free);
	g_clear_pointer(&inputs->base_profile, profile_free);
	g_clear_pointer(&inputs->profile, profile_free);
}

void inputs_notice_damage(const struct inputs *inputs)
{
	const GArray *all = inputs->profile->faults.damage;

	for (guint i = 0; i < all->len; i++)
		notice("%s: %s", g_array_index(all, struct damage, i).path,
		       g_array_index(all, struct damage, i).text);
}

static void notice_warnings(const struct view *view)
{
	g_autofree char *warnings = warnings_notice(view);
	const char *path = view->profile->title;

	if (warnings)
		notice("%s: %s", path, warnings);
	if (view->total.samples == 0)
		notice(view->whole.samples ? "%s: no sample matches the selection"
					   : "%s: this event has no samples",
		       path);
}

void inputs_notice_warnings(const struct inputs *inputs)
{
	if (inputs->base_profile)
		notice_warnings(inputs->answer.base);
	notice_warnings(inputs->answer.view);
}
