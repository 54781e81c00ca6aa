#include "analysis/filters/filter_set.h"

#include "analysis/filters/conditions.h"
#include "analysis/filters/filter_syntax.h"
#include "analysis/filters/function_match.h"
#include "analysis/filters/name_filter.h"
#include "analysis/filters/windows.h"
#include "analysis/keys/contexts.h"
#include "analysis/own_code.h"
#include "analysis/paths/view_paths.h"
#include "base/parallel.h"
#include "profile/spans.h"

#include <math.h>

struct thread_filter {
	enum filter_kind kind;
	GArray *ids;
	struct name_filter names;
};

/* One filter being applied. */
struct filter_request {
	struct filter_set *filter_set;
	const struct filter *filter;
	uint32_t event;
	const struct path_tree *paths; /* may be NULL */
};

bool filter_set_keeps_thread(const struct filter_set *filter_set, const struct task *thread)
{
	for (guint i = 0; i < filter_set->thread_filters->len; i++) {
		const struct thread_filter *filter =
			&g_array_index(filter_set->thread_filters, struct thread_filter, i);
		bool keeps = filter->kind == FILTER_PID
				     ? id_list_has(filter->ids, thread->pid, thread->pid_use)
			     : filter->kind == FILTER_TID
				     ? id_list_has(filter->ids, thread->tid, thread->tid_use)
				     : (thread->name &&
					name_filter_matches(&filter->names, thread->name)) !=
					       filter->names.negated;

		if (!keeps)
			return false;
	}
	return true;
}

static void clear_thread_filter(void *filter)
{
	g_clear_pointer(&((struct thread_filter *)filter)->ids, g_array_unref);
	name_filter_fini(&((struct thread_filter *)filter)->names);
}

static bool add_thread_filter(const struct filter_request *request, GError **error)
{
	const struct profile *profile = request->filter_set->profile;
	struct thread_filter filter = { .kind = request->filter->kind };

	if (filter.kind == FILTER_COMM) {
		name_filter_init(&filter.names, request->filter->argument, true);
		for (uint32_t id = 0;
		     id < profile->thread_count && name_filter_is_special(&filter.names); id++)
			name_filter_note_name(&filter.names, profile->threads[id].name);
	} else if (!(filter.ids = parse_id_list(request->filter->argument, error))) {
		return false;
	}
	g_array_append_val(request->filter_set->thread_filters, filter);
	return true;
}

static void filter_threads(struct filter_set *filter_set)
{
	const struct profile *profile = filter_set->profile;

	filter_set->drops_thread = big_new(bool, profile->thread_count);
	for (uint32_t id = 0; id < profile->thread_count; id++) {
		struct task thread = profile->tasks[profile->threads[id].task];

		thread.name = profile->threads[id].name;

		filter_set->drops_thread[id] =
			!filter_set_keeps_thread(filter_set, &thread) ||
			(filter_set->hides_idlers &&
			 task_only_idles(profile, profile->threads[id].task));
	}
}

static bool add_cpu_filter(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	struct key key;

	if (!key_find(filter_set->profile, request->event, "cpu", &key, error))
		return false;

	g_autoptr(GArray) cpus = parse_id_list(request->filter->argument, error);

	if (!filter_set->drops_cpu)
		filter_set->drops_cpu = g_new0(bool, UNKNOWN_CPU + 1);
	for (uint32_t cpu = 0; cpus && cpu <= UNKNOWN_CPU; cpu++)
		filter_set->drops_cpu[cpu] |= !id_list_has(cpus, cpu, 0);
	return cpus != NULL;
}

static uint64_t resolve_bound(const struct profile *profile, struct time_bound bound, uint64_t open)
{
	uint64_t length = profile->last_ns + 1 - profile->first_ns;
	double ns =
		bound.kind == BOUND_PERCENT
			? round(bound.value / 100 * (double)length)
			: fmax(0, bound.value - (double)(profile->first_ns - profile->origin_ns));

	if (bound.kind == BOUND_OPEN)
		return open;
	return profile->first_ns + (uint64_t)fmin(ns, (double)(INT64_MAX / 2));
}

const char *advice_for_times(const struct profile *profile)
{
	return profile->sources[0].records
		       ? "these samples have no times: record with perf record -T"
		       : "these samples have no times, since their file does not hold any";
}

static void narrow(struct time_range *range, uint64_t from_ns, uint64_t to_ns)
{
	range->from_ns = MAX(range->from_ns, from_ns);
	range->to_ns = MAX(range->from_ns, MIN(range->to_ns, to_ns));
}

static bool add_time_filter(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	struct time_bound bounds[2];

	if (!filter_set->profile->last_ns)
		return error_set(error, ERROR_USAGE, "%s", advice_for_times(filter_set->profile));
	if (!parse_time_bounds(request->filter->argument, bounds, error))
		return false;

	uint64_t from_ns = resolve_bound(filter_set->profile, bounds[0], 0);
	uint64_t to_ns = resolve_bound(filter_set->profile, bounds[1], UINT64_MAX);

	if (request->filter->kind == FILTER_TIME) {
		narrow(&filter_set->asked, from_ns, to_ns);
		narrow(&filter_set->range, MIN(from_ns, filter_set->profile->last_ns + 1), to_ns);
	} else if (!filter_set->gap.to_ns) {
		filter_set->gap = (struct time_range){ from_ns, MAX(from_ns, to_ns) };
	} else {
		return error_set(error, ERROR_USAGE, "--outside can be given only once");
	}
	filter_set->has_time_filter = true;
	return true;
}

bool *filter_set_shown_locations(const struct filter_set *filter_set)
{
	if (!filter_set->hides_function)
		return NULL;

	const struct names *names = filter_set->profile->names;
	bool *shown = big_new(bool, names->location_count);

	for (uint32_t id = 0; id < names->location_count; id++)
		for (uint32_t frame = filter_set_first_frame(filter_set, id);
		     frame < names->first_frame[id + 1]; frame++)
			shown[id] |= filter_set_shows_frame(filter_set, id, frame);
	return shown;
}

struct stack_test {
	struct filter_set *filter_set;
	const bool *marked; /* by location */
	const bool *shown;  /* by location; NULL where hiding does not matter */
	bool leaf_only;     /* the first location that is shown */
	bool drop_marked;   /* otherwise, drop the stacks that have no marked location */
};

static inline bool is_marked(const struct stack_test *test, const struct sequence *stack)
{
	uint32_t leaf = 0;
	bool found = false;

	while (test->shown && leaf < stack->length && !test->shown[stack->items[leaf]])
		leaf++;
	if (test->leaf_only)
		return leaf < stack->length && test->marked[stack->items[leaf]];
	for (uint32_t i = 0; i < stack->length; i++)
		found |= test->marked[stack->items[i]];
	/* A function filter gives `shown` only if it matches the row of hidden stacks. */
	return found || (test->shown && leaf == stack->length);
}

static void test_stacks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct stack_test test = *(const struct stack_test *)context;
	const struct sequences *stacks = test.filter_set->profile->stacks;
	bool *drops = test.filter_set->drops_stack;

	if (parallel_cancelled())
		return;
	for (size_t id = begin; id < end; id++)
		if (!drops[id])
			drops[id] = is_marked(&test, sequences_get(stacks, (uint32_t)id)) ==
				    test.drop_marked;
}

static bool *stack_drops(struct filter_set *filter_set)
{
	if (!filter_set->drops_stack)
		filter_set->drops_stack = big_new(bool, filter_set->profile->stacks->count);
	return filter_set->drops_stack;
}

static void filter_stacks(struct stack_test test)
{
	const struct profile *profile = test.filter_set->profile;

	stack_drops(test.filter_set);
	parallel_ranges(profile->options.jobs, profile->stacks->count, STACKS_PER_JOB, test_stacks,
			&test);
}

static bool object_matches(const struct name_filter *filter, const struct object *object)
{
	return name_filter_matches(filter, object->name) ||
	       name_filter_matches(filter, object->path);
}

/* Generated code goes by its own file, and by its process's object too. */
static void mark_locations_in_objects(const struct profile *profile, const char *list, bool *marked)
{
	SCOPED(name_filter) filter = { 0 };
	g_autofree bool *objects = big_new(bool, profile->object_count);

	name_filter_init(&filter, list, true);
	for (uint32_t id = 0; id < profile->object_count && name_filter_is_special(&filter); id++) {
		name_filter_note_name(&filter, profile_object(profile, id)->name);
		name_filter_note_name(&filter, profile_object(profile, id)->path);
	}
	for (uint32_t id = 0; id < profile->object_count; id++)
		objects[id] = object_matches(&filter, profile_object(profile, id));
	for (uint32_t id = 0; id < profile->location_count; id++) {
		const struct function *function = names_function_at(profile->names, id);

		marked[id] = (objects[profile->locations[id].object] ||
			      (function->has_own_file &&
			       object_matches(&filter, function->object))) != filter.negated;
	}
}

static bool add_object_filter(const struct filter_request *request, GError **error G_GNUC_UNUSED)
{
	const struct profile *profile = request->filter_set->profile;
	const char *list = request->filter->argument;
	g_autofree bool *marked = big_new(bool, profile->location_count);
	g_autofree bool *shown = list ? filter_set_shown_locations(request->filter_set) : NULL;

	if (list)
		mark_locations_in_objects(profile, list, marked);
	for (uint32_t id = 0; !list && id < profile->location_count; id++)
		marked[id] =
			object_in_kernel(profile_object(profile, profile->locations[id].object));
	filter_stacks((struct stack_test){ request->filter_set, marked, shown, .leaf_only = true });
	return true;
}

/* Paths do not tell the copies of a function apart, nor which stacks show no function. */
static bool paths_tell_matches(const struct names *names, const bool *matches)
{
	for (uint32_t id = 0; id < names->function_count; id++)
		if (matches[id] != matches[names->functions[id]->shown_as])
			return false;
	return !matches[HIDDEN_FUNCTION];
}

static void filter_paths(const struct filter_request *request, const bool *matches)
{
	const struct path_tree *paths = request->paths;
	const struct profile *profile = request->filter_set->profile;
	g_autofree bool *wanted = big_new(bool, paths->function_count);
	bool *drops = stack_drops(request->filter_set);
	bool dropped = request->filter->kind == FILTER_IGNORE;

	/* Copies are in no path. Without them, this is often the search that was made last. */
	for (uint32_t id = 0; id + 1 < paths->function_count; id++)
		wanted[id] = matches[id] && profile->names->functions[id]->shown_as == id;

	g_autofree bool *found = path_search_stacks(paths, wanted, profile->options.jobs);

	for (uint32_t id = 0, count = paths->stack_count; id < count; id++)
		drops[id] |= found[id] == dropped;
}

static bool add_function_filter(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	const struct names *names = filter_set->profile->names;
	g_autofree bool *matches = big_new(bool, names->function_count);

	if (!match_functions(filter_set->profile, request->filter, matches, error))
		return false;
	if (request->paths && paths_tell_matches(names, matches)) {
		filter_paths(request, matches);
		return true;
	}

	g_autofree bool *marked = big_new(bool, names->location_count);

	for (uint32_t id = 0; id < names->location_count; id++)
		for (uint32_t frame = filter_set_first_frame(filter_set, id);
		     frame < names->first_frame[id + 1]; frame++)
			marked[id] |= matches[names->frame_functions[frame]];

	g_autofree bool *shown =
		matches[HIDDEN_FUNCTION] ? filter_set_shown_locations(filter_set) : NULL;

	filter_stacks((struct stack_test){ filter_set, marked, shown,
					   .drop_marked = request->filter->kind == FILTER_IGNORE });
	return true;
}

static bool add_hiding(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	const struct names *names = filter_set->profile->names;

	if (!filter_set->hides_function)
		filter_set->hides_function = big_new(bool, names->function_count);
	if (request->filter->kind == FILTER_HIDE)
		return match_whole_functions(filter_set->profile, request->filter,
					     filter_set->hides_function, error);
	if (request->filter->kind == FILTER_OWN_CODE) {
		mark_foreign_functions(filter_set->profile, filter_set->hides_function);
		return true;
	}
	for (uint32_t id = 0; id < names->function_count; id++)
		filter_set->hides_function[id] |= object_in_kernel(names->functions[id]->object);
	return true;
}

static bool add_folding(const struct filter_request *request, GError **error G_GNUC_UNUSED)
{
	request->filter_set->fold_recursion = true;
	return true;
}

/* A key of frames keeps the stacks in which some frame has the value. */
static void filter_frames(struct filter_set *filter_set, struct condition *condition)
{
	const struct names *names = filter_set->profile->names;
	g_autofree bool *marked = big_new(bool, names->location_count);

	for (uint32_t id = 0; id < names->location_count; id++)
		for (uint32_t frame = filter_set_first_frame(filter_set, id);
		     frame < names->first_frame[id + 1]; frame++)
			marked[id] |= condition_matches(condition, frame);
	filter_stacks((struct stack_test){ .filter_set = filter_set,
					   .marked = marked,
					   .drop_marked = condition_is_negated(condition) });
}

static bool add_condition(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	const char *argument = request->filter->argument, *equals = strchr(argument, '=');
	g_autofree char *name = g_strndup(argument, (size_t)(equals - argument));
	struct key key;

	if (!key_find(filter_set->profile, request->event, name, &key, error))
		return false;

	struct condition *condition =
		condition_new(filter_set->profile, request->event, &key, equals + 1);

	if (key_of_frames(&key)) {
		filter_frames(filter_set, condition);
		condition_free(condition);
	} else {
		g_ptr_array_add(filter_set->conditions, condition);
	}
	return true;
}

bool filter_set_meets_conditions(const struct filter_set *filter_set, uint32_t row)
{
	for (guint i = 0; i < filter_set->conditions->len; i++)
		if (condition_matches(filter_set->conditions->pdata[i], row) ==
		    condition_is_negated(filter_set->conditions->pdata[i]))
			return false;
	return !filter_set->hides_idle || !row_is_idle(filter_set->hides_idle, row);
}

static bool add_idle_filter(const struct filter_request *request, GError **error G_GNUC_UNUSED)
{
	if (!request->filter_set->hides_idle)
		request->filter_set->hides_idle = contexts_new(request->filter_set->profile);
	return true;
}

static bool add_idler_filter(const struct filter_request *request, GError **error G_GNUC_UNUSED)
{
	request->filter_set->hides_idlers = true;
	return true;
}

static bool add_length_filter(const struct filter_request *request, GError **error)
{
	struct filter_set *filter_set = request->filter_set;
	const struct event *event = &filter_set->profile->events[request->event];
	uint64_t length_ns;

	if (!event->lasts)
		return error_set(error, ERROR_USAGE,
				 "--%s is for waits and spans, such as --event off-cpu, and %s has "
				 "no lengths",
				 filter_option(request->filter->kind)->name, event->name);
	if (event->is_estimate)
		return error_set(error, ERROR_USAGE,
				 "--%s needs the lengths of single waits: record with --waits",
				 filter_option(request->filter->kind)->name);
	if (!parse_length(request->filter->argument, &length_ns, error))
		return false;
	if (request->filter->kind == FILTER_LONGER)
		filter_set->least_length_ns = MAX(filter_set->least_length_ns, length_ns);
	else
		filter_set->length_limit_ns = MIN(filter_set->length_limit_ns, length_ns);
	filter_set->has_length_filter = true;
	return true;
}

static bool add_windows(const struct filter_request *request, GError **error)
{
	struct profile *profile = request->filter_set->profile;
	const char *name = filter_option(request->filter->kind)->name;
	OWNED(selection) *selection = windows_selection(request->filter);
	OWNED(view) *view = view_new(profile, selection, error);
	bool lasts = false;

	if (!view) {
		g_prefix_error(error, "--%s: ", name);
		return false;
	}
	for (uint32_t id = 0; id < profile->event_count; id++)
		lasts |= view->takes_event[id] && profile->events[id].lasts;
	if (!lasts)
		return error_set(error, ERROR_USAGE,
				 "--%s needs waits or spans, and %s has no lengths", name,
				 view_event(view)->name);
	g_ptr_array_add(request->filter_set->windows, windows_new(view, request->filter->kind));
	return true;
}

/* --span and --weight were already applied when the event was chosen. */
static bool add_nothing(const struct filter_request *request G_GNUC_UNUSED,
			GError **error G_GNUC_UNUSED)
{
	return true;
}

static bool (*const appliers[FILTER_KIND_COUNT])(const struct filter_request *, GError **) = {
	[FILTER_PID] = add_thread_filter,      [FILTER_TID] = add_thread_filter,
	[FILTER_COMM] = add_thread_filter,     [FILTER_CPU] = add_cpu_filter,
	[FILTER_DSO] = add_object_filter,      [FILTER_KERNEL] = add_object_filter,
	[FILTER_TIME] = add_time_filter,       [FILTER_FOCUS] = add_function_filter,
	[FILTER_IGNORE] = add_function_filter, [FILTER_HIDE] = add_hiding,
	[FILTER_HIDE_KERNEL] = add_hiding,     [FILTER_WHERE] = add_condition,
	[FILTER_FOLD_RECURSION] = add_folding, [FILTER_OUTSIDE] = add_time_filter,
	[FILTER_OWN_CODE] = add_hiding,        [FILTER_HIDE_IDLE] = add_idle_filter,
	[FILTER_LONGER] = add_length_filter,   [FILTER_SHORTER] = add_length_filter,
	[FILTER_DURING] = add_windows,         [FILTER_MEANWHILE] = add_windows,
	[FILTER_WAKERS] = add_windows,         [FILTER_SPAN] = add_nothing,
	[FILTER_WEIGHT] = add_nothing,         [FILTER_HIDE_IDLERS] = add_idler_filter,
};

/* Takes over the results of the filters that look at every stack or every function. */
static void inherit(struct filter_set *filter_set, const struct filter_set *parent)
{
	const struct profile *profile = filter_set->profile;

	filter_set->fold_recursion = parent->fold_recursion;
	filter_set->drops_stack = g_memdup2(parent->drops_stack, profile->stacks->count);
	filter_set->hides_function =
		g_memdup2(parent->hides_function, profile->names->function_count);
}

bool filter_set_init(struct filter_set *filter_set, const struct view *view,
		     const struct filter_set *parent, GError **error)
{
	struct profile *profile = view->profile;
	const struct selection *selection = view->selection;

	*filter_set = (struct filter_set){
		.profile = profile,
		.filter_count = selection->filters->len,
		.no_inline = selection->no_inline,
		.range = { profile->first_ns, profile->last_ns + 1 },
		.asked = { 0, UINT64_MAX },
		.thread_filters = g_array_new(false, false, sizeof(struct thread_filter)),
		.conditions = g_ptr_array_new_with_free_func((GDestroyNotify)condition_free),
		.whole_lengths = selection->whole_lengths,
		.length_limit_ns = UINT64_MAX,
		.windows = g_ptr_array_new_with_free_func((GDestroyNotify)windows_free),
	};
	g_array_set_clear_func(filter_set->thread_filters, clear_thread_filter);
	if (parent)
		inherit(filter_set, parent);
	for (guint i = 0; i < selection->filters->len; i++) {
		struct filter_request request = { filter_set, selection_filter(selection, i),
						  view->event, view_known_path_tree(view) };
		enum filter_kind kind = request.filter->kind;
		bool inherited = parent && i < parent->filter_count &&
				 (filter_tests_stacks(kind) || filter_changes_stacks(kind));

		if (!inherited && !appliers[kind](&request, error))
			return false;
	}
	if (filter_set->thread_filters->len || filter_set->hides_idlers)
		filter_threads(filter_set);
	return true;
}

void filter_set_fini(struct filter_set *filter_set)
{
	g_free(filter_set->drops_thread);
	g_free(filter_set->drops_stack);
	g_free(filter_set->drops_cpu);
	g_free(filter_set->hides_function);
	g_clear_pointer(&filter_set->thread_filters, g_array_unref);
	g_clear_pointer(&filter_set->conditions, g_ptr_array_unref);
	g_clear_pointer(&filter_set->windows, g_ptr_array_unref);
	g_clear_pointer(&filter_set->hides_idle, contexts_free);
}

bool filter_set_drops_rows(const struct filter_set *filter_set)
{
	return filter_set->drops_thread || filter_set->drops_stack || filter_set->drops_cpu ||
	       filter_set->has_time_filter || filter_set->conditions->len ||
	       filter_set->hides_idle || filter_set->has_length_filter || filter_set->windows->len;
}
