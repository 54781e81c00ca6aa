/* Finding the functions that a user means by a name. */
#include "analysis/annotation.h"
#include "base/stable_name.h"
#include "symbols/demangle.h"

typedef bool name_test(const struct profile *profile, const struct function *function,
		       const char *name);

struct function_total {
	bool wanted;
	uint32_t last_stack; /* plus one: a recursive function counts once */
	struct cost total;
};

static bool has_name(const struct profile *profile, const struct function *function,
		     const char *name)
{
	if (strcmp(function->name, name) == 0 || g_strcmp0(function->symbol, name) == 0 ||
	    g_strcmp0(function->debug_name, name) == 0 || name_has_stable(function->name, name))
		return true;
	if (function->symbol && strstr(function->name, "{lambda")) {
		g_autofree char *as_in_file = demangle_short(function->symbol);

		if (strcmp(as_in_file, name) == 0)
			return true;
	}
	if (!strstr(name, function->name))
		return false;

	g_autofree char *full = function_full_name(profile, function);
	g_autofree char *label = function_label(function);

	return strcmp(full, name) == 0 || strcmp(label, name) == 0;
}

static bool contains_name(const struct profile *profile G_GNUC_UNUSED,
			  const struct function *function, const char *name)
{
	return strstr(function->name, name);
}

/* Returns whether the stack has any wanted function. */
static bool add_stack(const struct view *view, uint32_t id, struct function_total *entries)
{
	const struct names *names = view->profile->names;
	const struct sequence *stack = sequences_get(view->profile->stacks, id);
	bool found = false;

	for (uint32_t depth = 0; depth < stack->length; depth++) {
		const uint32_t *frames = &names->first_frame[stack->items[depth]];

		for (uint32_t frame = frames[0]; frame < frames[1]; frame++) {
			struct function_total *entry =
				&entries[names_shown_function(names, frame)->id];

			if (entry->wanted) {
				cost_add_once(&entry->total, &entry->last_stack, id,
					      view_stack_cost(view, id));
				found = true;
			}
		}
	}
	return found;
}

static int compare_totals(const void *a, const void *b, void *context)
{
	const struct function *const *first = a, *const *second = b;
	const struct function_total *entries = context;

	return COMPARE(entries[(*second)->id].total.period, entries[(*first)->id].total.period);
}

static GPtrArray *find(const struct view *view, const char *name, name_test *matches)
{
	const struct names *names = view->profile->names;
	g_autofree struct function_total *entries =
		g_new0(struct function_total, names->function_count);
	GPtrArray *found = g_ptr_array_new();
	uint32_t wanted = 0;

	for (uint32_t id = 0; id < names->function_count; id++) {
		struct function_total *entry = &entries[names->functions[id]->shown_as];

		if (!entry->wanted && matches(view->profile, names->functions[id], name)) {
			entry->wanted = true;
			wanted++;
		}
	}

	/* A single function needs no ranking, only a first sample. */
	for (uint32_t id = 0; wanted && id < view->stack_count; id++)
		if (view_stack_cost(view, id).samples && add_stack(view, id, entries) &&
		    wanted == 1)
			break;
	for (uint32_t id = 0; id < names->function_count; id++)
		if (entries[id].total.samples)
			g_ptr_array_add(found, names->functions[id]);
	g_ptr_array_sort_with_data(found, compare_totals, entries);
	return found;
}

GPtrArray *annotation_find_named(const struct view *view, const char *name)
{
	return find(view, name, has_name);
}

GPtrArray *annotation_find_similar(const struct view *view, const char *text)
{
	return find(view, text, contains_name);
}
