#include "export/folded.h"

#include "analysis/groups.h"
#include "analysis/name_aliases.h"
#include "analysis/path_list.h"
#include "base/index.h"
#include "base/parallel.h"
#include "base/text.h"

/* The name with a leading separator, and none inside it. */
static GString *new_field(const char *name)
{
	GString *field = g_string_new(";");

	text_append_printable(field, name, strlen(name));
	g_strdelimit(field->str + 1, ";", ':');
	return field;
}

static void field_free(void *field)
{
	if (field)
		g_string_free(field, true);
}

/* Numbers the distinct thread names, and gives each chosen row its number. */
static uint32_t *group_by_name(const struct view *view, GPtrArray *fields)
{
	const struct profile *profile = view->profile;
	g_autofree uint32_t *group_of_thread = big_new(uint32_t, profile->thread_count);
	uint32_t *groups = big_new(uint32_t, view->row_count);
	SCOPED(index) names = { 0 };

	index_init(&names, sizeof(const char *));
	for (uint32_t id = 0; id < profile->thread_count; id++) {
		const char *name = profile->threads[id].name;

		group_of_thread[id] = index_intern(&names, (const void *)&name, sizeof name);
		if (names.count > fields->len)
			g_ptr_array_add(fields, new_field(name));
	}
	for (uint32_t i = 0; i < view->row_count; i++)
		groups[i] = group_of_thread[profile->samples.thread[view->rows[i]]];
	return groups;
}

bool folded_write(const struct export_request *request, struct output *output,
		  GError **error G_GNUC_UNUSED)
{
	const struct view *view = request->view;
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(field_free);
	g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(field_free);
	g_autofree uint32_t *groups = group_by_name(view, threads);
	SCOPED(name_aliases) name_aliases = { 0 };
	SCOPED(path_list) paths = { 0 };
	g_autofree bool *wanted = big_new(bool, view->stack_count);
	bool has_threads = view_event(view)->traits & EVENT_HAS_THREADS;
	size_t count;

	name_aliases_init(&name_aliases, view->profile->names, NULL);

	g_autofree uint32_t *aliases = name_aliases_intern_all(&name_aliases, view->profile->names);

	for (guint i = 0; i < name_aliases.functions->len; i++)
		g_ptr_array_add(
			functions,
			new_field(
				((const struct function *)name_aliases.functions->pdata[i])->name));
	for (uint32_t id = 0; id < view->stack_count; id++)
		wanted[id] = view_stack_cost(view, id).samples;
	path_list_init(
		&paths, view,
		(struct path_request){ .wanted = wanted, .edits = true, .aliases = aliases });
	if (parallel_cancelled())
		return true;

	g_autofree struct group_entry *entries =
		view_group_costs(view, groups, threads->len, paths.of_stack, &count);

	progress_begin(request->progress, "writing stacks", count);
	for (size_t i = 0; i < count && !output->failure && !progress_cancelled(request->progress);
	     i++) {
		const struct sequence *path = sequences_get(paths.sequences, entries[i].stack);
		uint32_t depth = path->length;
		const GString *field = has_threads ? threads->pdata[entries[i].group]
						   : functions->pdata[path->items[--depth]];

		output_bytes(output, field->str + 1, field->len - 1);
		while (depth-- > 0) {
			field = functions->pdata[path->items[depth]];
			output_bytes(output, field->str, field->len);
		}
		output_char(output, ' ');
		output_decimal(output, entries[i].cost.period, 0);
		output_char(output, '\n');
		progress_add(request->progress, 1);
	}
	return true;
}
