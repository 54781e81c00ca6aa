#include "export/next_steps.h"

#include "base/placeholders.h"
#include "base/shell.h"
#include "profile/code.h"

struct step_list {
	const struct selection *selection;
	const GPtrArray *inputs;
	GArray *steps;
};

static void clear_step(void *step)
{
	g_free(((struct next_step *)step)->command);
}

static void add_step(const struct step_list *list, const char *purpose, const char *const *command)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(words, g_strdup("perfdive"));
	for (; *command; command++)
		g_ptr_array_add(words, g_strdup(*command));
	selection_append_words(list->selection, words);
	for (guint i = 0; i < list->inputs->len; i++)
		g_ptr_array_add(words, g_strdup(list->inputs->pdata[i]));
	g_array_append_vals(list->steps, &(struct next_step){ purpose, shell_command(words) }, 1);
}

#define ADD_STEP(list, purpose, ...) \
	add_step(list, purpose, (const char *const[]){ __VA_ARGS__, NULL })

static void advise_on_function(const struct step_list *list, const struct view *view,
			       const struct function *function)
{
	g_autofree char *pattern = filter_argument_for_name(function->name);

	if (view_event(view)->traits & EVENT_HAS_CALLERS) {
		ADD_STEP(list, "the call tree", "tree");
		ADD_STEP(list, "who calls the hottest function", "tree", "--inverted", "--root",
			 pattern);
	}
	/* A name that starts with a dash would be taken for an option. */
	if ((function->size || function->inlined) && function->symbol && function->name[0] != '-' &&
	    profile_has_code(view->profile, function->object_id))
		ADD_STEP(list, "its hot lines", "annotate", function->name);
}

static void advise_on_peak(const struct step_list *list, const struct overview *overview)
{
	struct time_range peak = overview_peak(overview);
	g_autofree char *range = filter_argument_for_range(overview->view->profile, peak);

	if (peak.to_ns)
		ADD_STEP(list, "the busiest stretch", "report", "--limit", "20", "--time", range);
}

static void advise_on_waits(struct step_list list)
{
	OWNED(selection) *selection = selection_copy(list.selection);

	selection_set_event(selection, "off-cpu");
	list.selection = selection;
	ADD_STEP(&list, "where threads wait", "tree", "--inverted", "--hide-kernel");
}

/* [not sampled] has neither callers nor lines. */
static const struct function *find_hottest(const struct table *functions)
{
	for (size_t i = 0; i < functions->row_count; i++)
		if (strcmp(functions->rows[i].function->name, NOT_SAMPLED_NAME) != 0)
			return functions->rows[i].function;
	return NULL;
}

GArray *next_steps_new(const struct overview *overview, const GPtrArray *inputs)
{
	const struct function *hottest = find_hottest(overview->functions);
	struct step_list list = { overview->view->selection, inputs,
				  g_array_new(false, false, sizeof(struct next_step)) };

	g_array_set_clear_func(list.steps, clear_step);
	if (hottest)
		advise_on_function(&list, overview->view, hottest);
	if (overview->waits)
		advise_on_waits(list);
	advise_on_peak(&list, overview);
	if (overview->view->profile->task_count > 1 && overview->threads->len)
		ADD_STEP(&list, "functions by thread", "report", "--limit", "20", "--sort",
			 "comm,sym");
	ADD_STEP(&list, "more functions", "report", "--limit", "40");
	return list.steps;
}
