#include "cli/inputs.h"

#include "analysis/doubts.h"
#include "analysis/keys.h"
#include "base/text.h"
#include "cli/meter.h"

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

	if (!invocation->input && !g_file_test(default_input, G_FILE_TEST_EXISTS))
		return error_set(
			error, ERROR_IO,
			"there is no perf.data here; record one with: perf record -g -- COMMAND");
	if (!invocation->input)
		invocation->input = default_input;
	return symbol_options_check(&invocation->load.symbols, error);
}

static struct profile *load(const char *path, const struct load_options *options, GError **error)
{
	OWNED(meter) *meter = meter_start(true);

	return profile_open(path, options, meter_progress(meter), error);
}

bool inputs_load(struct inputs *inputs, struct invocation *invocation, GError **error)
{
	return inputs_check(invocation, error) &&
	       (inputs->profile = load(invocation->input, &invocation->load, error));
}

/* The base has the same selection, unless --baseline gives it another, and the same event. */
static bool open_base(struct inputs *inputs, const struct invocation *invocation, GError **error)
{
	OWNED(selection) *selection =
		invocation->baseline ? selection_new() : selection_copy(invocation->selection);

	if (invocation->base &&
	    !(inputs->base_profile = load(invocation->base, &invocation->load, error)))
		return false;

	struct profile *profile = inputs->base_profile ? inputs->base_profile : inputs->profile;

	selection->no_inline = invocation->no_inline;
	selection_set_event(selection, NULL);
	if (invocation->baseline && !selection_add_words(selection, invocation->baseline, error))
		return false;
	selection_change_stacks_like(selection, invocation->selection);
	if (!selection->event && !view_choose_base_event(inputs->view, profile, selection, error))
		return false;
	inputs->base = view_new(profile, selection, error);
	return inputs->base != NULL;
}

bool inputs_open(struct inputs *inputs, struct invocation *invocation, GError **error)
{
	if (!inputs_load(inputs, invocation, error))
		return false;
	if (invocation->keys && !invocation->selection->event)
		selection_set_event(invocation->selection,
				    keys_preferred_event(inputs->profile, invocation->keys));
	inputs->view = view_new(inputs->profile, invocation->selection, error);
	if (!inputs->view)
		return false;
	return (!invocation->base && !invocation->baseline) || open_base(inputs, invocation, error);
}

void inputs_fini(struct inputs *inputs)
{
	g_clear_pointer(&inputs->base, view_free);
	g_clear_pointer(&inputs->view, view_free);
	g_clear_pointer(&inputs->base_profile, profile_free);
	g_clear_pointer(&inputs->profile, profile_free);
}

void inputs_notice_damage(const struct inputs *inputs)
{
	const struct recording *recording = inputs->profile->recording;

	for (guint i = 0; i < recording->damage->len; i++)
		notice("%s: %s", recording->path, (const char *)recording->damage->pdata[i]);
}

static void notice_doubts(const struct view *view)
{
	g_autofree char *doubts = doubts_notice(view);
	const char *path = view->profile->recording->path;

	if (doubts)
		notice("%s: %s", path, doubts);
	if (view->total.samples == 0)
		notice(view->whole.samples ? "%s: no sample matches the selection"
					   : "%s: this event has no samples",
		       path);
}

void inputs_notice_doubts(const struct inputs *inputs)
{
	if (inputs->base_profile)
		notice_doubts(inputs->base);
	notice_doubts(inputs->view);
}
