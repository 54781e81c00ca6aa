/* Turns stacks of locations into paths of functions, with inlining, hiding and folding applied. */
#include "analysis/recursion.h"
#include "analysis/views/view_state.h"
#include "base/parallel.h"
#include "profile/sequences_add.h"

void expansion_init(struct expansion *expansion, const struct view *view, frame_id_fn *id_of,
		    void *context)
{
	const struct names *names = view->profile->names;
	const struct filter_set *filter_set = &view->state->filter_set;
	/* Locations that a later event brought are in none of this view's stacks. */
	uint32_t location_count = view->state->location_count, count = 0;

	expansion->first = big_new(uint32_t, (size_t)location_count + 1);
	expansion->ids = big_new(uint32_t, names->first_frame[location_count]);
	expansion->only = big_new(uint32_t, location_count);
	expansion->widest = 0;
	expansion->hidden = id_of(context, NO_ID);
	for (uint32_t location = 0; location < location_count; location++) {
		for (uint32_t frame = filter_set_first_frame(filter_set, location);
		     frame < names->first_frame[location + 1]; frame++)
			if (filter_set_shows_frame(filter_set, location, frame))
				expansion->ids[count++] = id_of(context, frame);
		expansion->first[location + 1] = count;
		expansion->only[location] =
			count == expansion->first[location] + 1 ? expansion->ids[count - 1] : NO_ID;
		expansion->widest = MAX(expansion->widest, count - expansion->first[location]);
	}
}

void expansion_fini(struct expansion *expansion)
{
	g_free(expansion->first);
	g_free(expansion->ids);
	g_free(expansion->only);
}

struct projection {
	const struct view *view;
	const struct expansion *expansion;
	const uint32_t *aliases; /* may be NULL */
	struct paths *paths;
	bool all_stacks; /* not only those that the view has */
};

static void project_stacks(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct projection *projection = context;
	const struct view *view = projection->view;
	const struct expansion expansion = *projection->expansion;
	struct sequence_adder *adder = sequences_adder(projection->paths->sequences, worker);
	bool cancelled = parallel_cancelled();

	for (size_t id = begin; id < end; id++) {
		projection->paths->of_stack[id] = NO_ID;
		if (cancelled || (!projection->all_stacks && !view->stack_costs[id].samples))
			continue;

		const struct sequence *stack = sequences_get(view->profile->stacks, (uint32_t)id);
		uint32_t *path = sequence_begin(adder, expansion_room(&expansion, stack));
		size_t length = expansion_apply(&expansion, stack, path);

		if (view->state->filter_set.fold_recursion)
			length = recursion_fold(path, length);
		/*
		 * Apply aliases after folding: a call to another function of the same name is no
		 * recursion.
		 */
		for (size_t i = 0; projection->aliases && i < length; i++)
			path[i] = projection->aliases[path[i]];
		sequence_end(adder, length, &projection->paths->of_stack[id]);
	}
	sequence_flush(adder);
}

static uint32_t function_of_frame(void *context, uint32_t frame)
{
	const struct names *names = context;

	return frame == NO_ID ? HIDDEN_FUNCTION
			      : names->functions[names->frame_functions[frame]]->shown_as;
}

static void project(struct paths *paths, const struct view *view, const uint32_t *aliases,
		    bool all_stacks)
{
	unsigned jobs = view->profile->options.jobs;
	SCOPED(expansion) expansion = { 0 };
	struct projection projection = { view, &expansion, aliases, paths, all_stacks };

	expansion_init(&expansion, view, function_of_frame, view->profile->names);
	*paths = (struct paths){ .sequences = sequences_new(), .widest = expansion.widest };
	paths->of_stack = big_realloc(NULL, view->stack_count, sizeof *paths->of_stack);
	sequences_open(paths->sequences,
		       all_stacks ? view->stack_count : MIN(view->stack_count, view->row_count),
		       jobs);
	parallel_ranges(jobs, view->stack_count, STACKS_PER_JOB, project_stacks, &projection);
	sequences_close(paths->sequences);
	sequences_forget_index(paths->sequences);
}

static struct cost *add_up_paths(const struct paths *paths, const struct view *view)
{
	struct cost *costs = big_new(struct cost, paths->sequences->count);
	const uint32_t *of_stack = paths->of_stack;

	for (uint32_t id = 0; id < view->stack_count; id++)
		if (of_stack[id] != NO_ID)
			cost_add(&costs[of_stack[id]], view->stack_costs[id]);
	return costs;
}

void paths_init(struct paths *paths, const struct view *view, const uint32_t *aliases)
{
	project(paths, view, aliases, false);
	paths->costs = add_up_paths(paths, view);
}

void paths_fini(struct paths *paths)
{
	if (!paths->shared || paths->edited)
		g_clear_pointer(&paths->sequences, sequences_free);
	if (paths->shared)
		return;
	g_free(paths->costs);
	g_free(paths->of_stack);
	g_free(paths->recursive);
}

static bool changes_stacks(const struct filter_set *filter_set)
{
	return filter_set->hides_function || filter_set->fold_recursion;
}

static void edit_paths(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct view_state *state = context;
	const struct filter_set filter_set = state->filter_set;
	struct sequences *sequences = state->paths.sequences;
	struct sequence_adder *adder = sequences_adder(sequences, worker);

	if (parallel_cancelled())
		return;
	for (size_t id = begin; id < end; id++) {
		bool folds = filter_set.fold_recursion && state->paths.recursive[id];

		if (!state->paths.costs[id].samples || !(filter_set.hides_function || folds))
			continue;

		const struct sequence *path = sequences_get(sequences, (uint32_t)id);
		uint32_t *edited = sequence_begin(adder, path->length);
		size_t length = 0;

		for (const uint32_t *item = path->items, *last = item + path->length; item < last;
		     item++) {
			edited[length] = *item;
			length += !filter_set_hides_function(&filter_set, *item);
		}
		if (folds)
			length = recursion_fold(edited, length);
		if (length == path->length)
			continue;
		if (length == 0)
			edited[length++] = HIDDEN_FUNCTION;
		sequences->by_id[id] = sequence_keep(adder, length);
	}
}

/* Changing the shared paths where needed is quicker than interning all again. */
static void hide_and_fold(struct view *view)
{
	struct paths *paths = &view->state->paths;
	unsigned jobs = view->profile->options.jobs;

	paths->sequences = sequences_borrow(paths->sequences);
	paths->edited = true;
	sequences_open(paths->sequences, 0, jobs);
	parallel_ranges(jobs, paths->sequences->count, STACKS_PER_JOB, edit_paths, view->state);
	sequences_close(paths->sequences);
}

struct recursion_search {
	const struct paths *paths;
	uint32_t function_count;
};

static void find_recursion(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct recursion_search *search = context;
	g_autofree uint32_t *last_path = big_new(uint32_t, search->function_count); /* plus one */

	for (uint32_t id = (uint32_t)begin; id < end; id++) {
		const struct sequence *path = sequences_get(search->paths->sequences, id);
		bool recursive = false;

		for (const uint32_t *item = path->items, *last = item + path->length; item < last;
		     item++) {
			recursive |= last_path[*item] == id + 1;
			last_path[*item] = id + 1;
		}
		search->paths->recursive[id] = recursive;
	}
}

static void fill_cache(const struct view *view)
{
	bool no_inline = view->state->filter_set.no_inline;
	struct paths *paths = &view->cache->all_paths[no_inline];
	unsigned jobs = view->profile->options.jobs;

	project(paths, view, NULL, true);
	if (parallel_cancelled()) {
		paths_fini(paths);
		*paths = (struct paths){ 0 };
		return;
	}

	uint32_t count = paths->sequences->count;

	view->cache->path_stack_counts[no_inline] = view->stack_count;
	paths->recursive = big_new(bool, count);
	parallel_ranges(jobs, count, MAX(count / jobs + 1, STACKS_PER_JOB), find_recursion,
			&(struct recursion_search){ paths, view->profile->names->function_count });
}

/* NULL while there are none, and where the view has stacks that a derived event brought later. */
static const struct paths *cached_paths(const struct view *view)
{
	bool no_inline = view->state->filter_set.no_inline;

	return view->cache->all_paths[no_inline].sequences &&
			       view->cache->path_stack_counts[no_inline] >= view->stack_count
		       ? &view->cache->all_paths[no_inline]
		       : NULL;
}

bool view_paths_are_ready(const struct view *view)
{
	return view->state->paths.sequences || cached_paths(view);
}

const struct paths *view_paths(struct view *view)
{
	struct view_state *state = view->state;
	struct paths *paths = &state->paths;

	if (paths->sequences && !paths->incomplete)
		return paths;
	paths_fini(paths);
	if (view->cache != &state->own_cache &&
	    !view->cache->all_paths[state->filter_set.no_inline].sequences &&
	    !changes_stacks(&state->filter_set))
		fill_cache(view);
	if (cached_paths(view)) {
		*paths = *cached_paths(view);
		if (!state->sums->path_costs)
			state->sums->path_costs = add_up_paths(paths, view);
		paths->costs = state->sums->path_costs;
		paths->shared = true;
		if (changes_stacks(&state->filter_set))
			hide_and_fold(view);
	} else {
		paths_init(paths, view, NULL);
	}
	paths->incomplete = parallel_cancelled();
	return paths;
}

void stack_cache_fini(struct stack_cache *cache)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cache->all_paths); i++)
		paths_fini(&cache->all_paths[i]);
	g_clear_pointer(&cache->faults, g_ptr_array_unref);
}
