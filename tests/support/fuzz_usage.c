#include "support/fuzz_usage.h"

#include "analysis/needed_events.h"
#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "analysis/tree.h"
#include "analysis/warnings.h"
#include "export/annotate.h"
#include "export/objects.h"
#include "export/records/dump.h"
#include "export/records/info.h"
#include "export/report.h"
#include "import/import.h"

enum {
	MOST_RECORDS = 20000
};

static void report(struct view *view, const char *keys, enum output_style style,
		   struct output *output)
{
	OWNED(table) *table = table_new(&view, 1, keys, NULL);

	if (table)
		report_write(table, style, 0, output);
}

static void report_by_every_key(struct view *view, struct output *output)
{
	g_autoptr(GArray) keys = keys_available(view->profile, view->event);

	for (guint i = 0; i < MIN(keys->len, 30); i++)
		report(view, g_array_index(keys, struct key_info, i).name, STYLE_CSV, output);
}

static void report_the_last_events(struct view *view, struct output *output)
{
	struct profile *profile = view->profile;
	OWNED(selection) *selection = selection_copy(view->selection);

	for (uint32_t i = profile->event_count - MIN(profile->event_count, 6);
	     i < profile->event_count; i++) {
		selection_set_event(selection, profile->events[i].name);

		OWNED(view) *other = view_new(profile, selection, NULL);

		if (other)
			report(other, "sym,tid", STYLE_JSON, output);
	}
}

static void browse(struct view *view, struct output *output G_GNUC_UNUSED)
{
	OWNED(comparison) *comparison =
		comparison_new(view, view, (struct measure_choice){ 0 }, NULL);
	OWNED(tree) *tree = tree_new(view, comparison, TREE_CALLERS, NULL);
	const struct thread_costs *threads = view_threads(view);
	struct time_axis axis = { view->range, 50 };
	const struct tree_node *node = tree_root(tree);
	size_t count;

	while (node->has_children)
		node = tree_children(tree, node, &count)[0];
	g_free(timeline_functions(view, axis, &node->function, 1));
	g_free(timeline_tasks(view, axis, &threads->threads->task, MIN(threads->thread_count, 1)));
	g_free(timeline_losses(view->profile, axis));
	g_array_unref(warnings_list(view));
}

static void describe(struct view *view, struct output *output)
{
	info_write(view->profile, STYLE_TEXT, output);
	info_write(view->profile, STYLE_JSON, output);
	objects_write(view, STYLE_TEXT, output);
}

static void dump(struct view *view, struct output *output)
{
	for (int json = 0; view->profile->sources[0].records && json <= 1; json++)
		if (!dump_write(&(struct export_request){ .view = view },
				&(struct record_query){ .file_order = json },
				json ? STYLE_JSON : STYLE_TEXT, output, NULL))
			abort();
}

static void annotate(struct view *view, struct output *output)
{
	const struct names *names = view->profile->names;

	for (uint32_t id = 1; id < MIN(names->function_count, 4); id++) {
		OWNED(annotation) *annotation = annotation_new(view, names->functions[id], NULL);

		annotate_write_listing(annotation, NULL, LAYOUT_INTERLEAVED, output);
	}
}

/* What we write as a recording, we must be able to open. */
static void export(struct view *view, size_t choice)
{
	size_t format_count = 1;

	while (export_format_at(format_count))
		format_count++;

	const struct export_format *format = export_format_at(choice % format_count);
	size_t flags = choice / format_count;
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	OWNED(output) *output = output_new_memory();
	struct export_request request = { view, .notices = notices, .unwind = flags & 1,
					  .embed_symbols = flags & 2, .compress = flags & 4 };

	if ((format->check_sources && !format->check_sources(view->profile, NULL)) ||
	    !format->write(&request, output, NULL) || export_has_names(format))
		return;

	OWNED(recording) *again =
		recording_open_bytes("again", output->buffer->str, output->buffer->len, NULL);

	if (!again)
		abort();
}

static void (*const commands[])(struct view *, struct output *) = {
	report_by_every_key, report_the_last_events, browse, describe, dump, annotate,
};

size_t fuzz_use_recording(struct recording *recording, const struct symbol_options *symbols,
			  const char *filter_words, size_t choice)
{

	struct load_options options = { *symbols, .jobs = 1, .inlines = true };

	/* A few compressed bytes can hold a million records, which only take long. */
	if (recording && recording->record_count > MOST_RECORDS)
		g_clear_pointer(&recording, recording_free);

	/* Reading this machine's kallsyms would take most of the time. */
	if (recording)
		recording->os_release = "0.0-no-such-kernel";

	return fuzz_use_profile(recording ? profile_load(recording, &options, NULL, NULL) : NULL,
				filter_words, choice);
}

size_t fuzz_use_profile(struct profile *taken, const char *filter_words, size_t choice)
{
	OWNED(profile) *profile = taken;
	OWNED(selection) *selection = selection_new();
	OWNED(output) *output = output_new_memory();
	size_t command = choice % (2 * G_N_ELEMENTS(commands)), named = 0;

	selection->all_events = true;
	for (uint32_t id = 0;
	     profile && command < G_N_ELEMENTS(commands) &&
	     commands[command] == report_the_last_events && id < profile->event_count;
	     id++)
		(void)!profile_require_event(profile, id, NULL);

	OWNED(view) *view = profile && selection_add_words(selection, filter_words, NULL) &&
					    profile_add_needed_events(profile, selection, NULL)
				    ? view_new(profile, selection, NULL)
				    : NULL;

	if (!view)
		return 0;
	report(view, DEFAULT_KEYS, STYLE_TEXT, output);
	g_free(warnings_notice(view));
	if (command < G_N_ELEMENTS(commands))
		commands[command](view, output);
	else
		export(view, choice / (2 * G_N_ELEMENTS(commands)));
	if (!g_utf8_validate_len(output->buffer->str, output->buffer->len, NULL))
		abort();
	if (memchr(output->buffer->str, '\033', output->buffer->len))
		abort();
	for (uint32_t id = 0; id < profile->names->function_count; id++)
		named += profile->names->functions[id]->symbol != NULL;
	return named;
}
