#include "analysis/jit_advice.h"

#include "base/shell.h"

static const double telling_share = 0.05;

/* A row with neither a variable nor an argument is of a runtime whose switch `record` sets. */
static const struct jit {
	const char *program; /* the start of its name */
	const char *variable, *argument;
	const char *condition;
	const char *launcher; /* what users run in place of the program */
} jits[] = {
	{ "node", .condition = "Node 14 or later" },
	{ "java", .condition = "HotSpot 16 or later" },
	{ "dotnet", .condition = NULL },
	{ "beam.", .variable = "ERL_FLAGS='+JPperf map'", .launcher = "erl" },
	{ "julia", .variable = "ENABLE_JITPROFILING=1" },
	{ "deno", .variable = "DENO_V8_FLAGS=--perf-basic-prof" },
	{ "mono", .argument = "--jitmap" },
	{ "php", .argument = "-dopcache.jit_debug=16" },
	{ "ruby", .argument = "--yjit-perf", .condition = "Ruby 3.3 or later" },
};

static const struct jit *jit_of(const char *program)
{
	g_autofree char *name = g_path_get_basename(program);

	for (size_t i = 0; i < G_N_ELEMENTS(jits); i++)
		if (g_str_has_prefix(name, jits[i].program))
			return &jits[i];
	return NULL;
}

static bool has_unnamed_generated_code(const struct names *names)
{
	for (uint32_t id = 0; id < names->function_count; id++)
		if (!names->functions[id]->symbol &&
		    names->functions[id]->object->kind == OBJECT_MEMORY)
			return true;
	return false;
}

/* The costliest JIT's object that has no names; NULL if together they cost little. */
static const struct object *find_unnamed_object(const struct view *view)
{
	const struct profile *profile = view->profile;

	if (!has_unnamed_generated_code(profile->names))
		return NULL;

	g_autofree uint64_t *costs = g_new0(uint64_t, profile->object_count);
	uint64_t total = 0;
	uint32_t costliest = 0;

	for (uint32_t id = 0; id < view->stack_count; id++) {
		const struct sequence *stack = sequences_get(profile->stacks, id);

		if (stack->length)
			costs[profile->locations[stack->items[0]].object] +=
				view_stack_cost(view, id).period;
	}
	for (uint32_t id = 0; id < profile->names->function_count; id++)
		if (profile->names->functions[id]->symbol)
			costs[profile->names->functions[id]->object_id] = 0;
	for (uint32_t id = 0; id < profile->object_count; id++) {
		costs[id] *= profile_object(profile, id)->kind == OBJECT_MEMORY;
		total += costs[id];
		costliest = costs[id] > costs[costliest] ? id : costliest;
	}
	return (double)total > telling_share * (double)view->total.period
		       ? profile_object(profile, costliest)
		       : NULL;
}

/* The words that the file has of its process's command; NULL if it has none. */
static char **command_of(const struct profile *profile, const struct object *object)
{
	char **words = NULL;

	for (uint32_t id = 0; object && id < profile->task_count && !words; id++) {
		const struct task *task = &profile->tasks[id];

		if (task->pid == object->pid)
			g_shell_parse_argv(task->command ? task->command : task->process_name, NULL,
					   &words, NULL);
	}
	return words;
}

char *jit_advice_command(const struct view *view, char *const *recorded)
{
	g_auto(GStrv) stored = command_of(view->profile, find_unnamed_object(view));
	const struct jit *jit = stored ? jit_of(*stored) : NULL;

	if (!jit || (recorded && !jit->variable && !jit->argument))
		return NULL;

	bool fits = recorded && (jit->variable || jit_of(*recorded) == jit);
	g_autoptr(GPtrArray) words = g_ptr_array_new();

	for (char *const *word = fits ? recorded : stored; *word; word++)
		g_ptr_array_add(words, *word);
	if (!fits && jit->launcher) {
		g_ptr_array_set_size(words, 0);
		g_ptr_array_add(words, (char *)jit->launcher);
	}
	if (jit->argument)
		g_ptr_array_insert(words, 1, (char *)jit->argument);

	g_autofree char *line = shell_command(words);
	GString *command = g_string_new(NULL);

	if (jit->variable)
		g_string_append_printf(command, "%s ", jit->variable);
	g_string_append_printf(command, "perfdive record -- %s%s", line, fits ? "" : " ...");
	if (jit->condition)
		g_string_append_printf(command, " # %s", jit->condition);
	return g_string_free(command, false);
}
