#include "base/parallel.h"
#include "profile/object_naming.h"
#include "profile/state.h"
#include "symbols/demangle.h"
#include "symbols/generated_name.h"
#include "symbols/spelling.h"

#include <inttypes.h>

enum {
	LOCATIONS_PER_JOB = 1 << 14,
	FUNCTIONS_PER_JOB = 256,
};

struct names_state {
	GPtrArray *functions;
	GArray *of_object; /* struct object_functions */
	struct same_names *same_names;
	struct arena *arenas; /* by worker: the functions and their names */
	unsigned arena_count;
};

struct naming {
	struct names *names;
	const struct profile *profile;
	const struct location *locations; /* the new ones */
	uint32_t count;
	const uint32_t *order; /* of those, which the results go by */
	uint32_t *first_frame; /* of those too */
	struct location_result *results;
	GArray *objects;           /* struct object_naming, for each that has some */
	uint32_t *place_of_object; /* among them */
	uint32_t first_function;
	uint64_t *name_hashes; /* from that on */
};

static void number_function(struct names_state *state, struct function *function)
{
	function->id = state->functions->len;
	if (function->shown_as == NO_ID)
		function->shown_as = function->id;
	g_ptr_array_add(state->functions, function);
}

static struct object_naming *object_at(const struct naming *naming, size_t place)
{
	return &g_array_index(naming->objects, struct object_naming, place);
}

static const struct object_naming *object_of(const struct naming *naming, uint32_t location)
{
	return object_at(naming, naming->place_of_object[naming->locations[location].object]);
}

static void list_objects(struct naming *naming)
{
	for (uint32_t at = 0; at < naming->count;) {
		struct object_naming object = { .object =
							naming->locations[naming->order[at]].object,
						.results = naming->results + at };

		for (; at < naming->count &&
		       naming->locations[naming->order[at]].object == object.object;
		     at++)
			object.count++;
		naming->place_of_object[object.object] = naming->objects->len;
		g_array_append_val(naming->objects, object);
	}
}

static void intern_object(const struct naming *naming, struct object_naming *object,
			  unsigned worker)
{
	const struct names_state *state = naming->names->state;
	struct function_target target = {
		.profile = naming->profile,
		.known = &g_array_index(state->of_object, struct object_functions, object->object),
		.same_names = state->same_names,
		.arena = &state->arenas[worker],
		.first_id = naming->first_function,
	};

	object_naming_intern(object, &target);
}

static void name_run(void *context, const struct location_run *run)
{
	const struct naming *naming = context;
	struct object_naming *object = object_at(naming, naming->place_of_object[run->object]);

	object_naming_look_up(object, naming->profile, run, naming->names->inlines);
	if (run->done + run->count == object->count)
		intern_object(naming, object, run->worker);
}

/* The real ones of all objects come first. */
static void number_functions(const struct naming *naming)
{
	struct names *names = naming->names;
	const struct object_naming *object;

	for (guint place = 0; place < naming->objects->len; place++) {
		object = object_at(naming, place);
		for (uint32_t i = 0; i < object->real_count; i++)
			number_function(names->state, object->added->pdata[i]);
	}
	for (guint place = 0; place < naming->objects->len; place++) {
		object = object_at(naming, place);
		for (uint32_t i = object->real_count; i < object->added->len; i++)
			number_function(names->state, object->added->pdata[i]);
	}
	names->functions = (struct function **)names->state->functions->pdata;
	names->function_count = names->state->functions->len;
}

static void count_frames(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct naming *naming = context;

	for (size_t i = begin; i < end; i++)
		naming->first_frame[naming->order[i] + 1] = object_naming_frame_count(
			object_of(naming, naming->order[i]), naming->results[i]);
}

static void list_frames(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct naming *naming = context;

	for (size_t i = begin; i < end; i++)
		object_naming_list_frames(object_of(naming, naming->order[i]), naming->results[i],
					  naming->names->frame_functions +
						  naming->first_frame[naming->order[i]]);
}

static void add_frames(struct naming *naming)
{
	struct names *names = naming->names;
	unsigned jobs = naming->profile->options.jobs;

	big_renew(names->first_frame, (size_t)names->location_count + naming->count + 1);
	naming->first_frame = names->first_frame + names->location_count;
	parallel_ranges(jobs, naming->count, LOCATIONS_PER_JOB, count_frames, naming);
	for (uint32_t i = 0; i < naming->count; i++)
		naming->first_frame[i + 1] += naming->first_frame[i];
	big_renew(names->frame_functions, naming->first_frame[naming->count]);
	parallel_ranges(jobs, naming->count, LOCATIONS_PER_JOB, list_frames, naming);
	names->location_count += naming->count;
}

static void name_locations(struct naming naming, struct progress *progress)
{
	const struct profile *profile = naming.profile;
	g_autofree uint32_t *order = locations_order(naming.locations, naming.count);
	uint32_t object_count = naming.locations[order[naming.count - 1]].object + 1;
	g_autofree struct location_result *results = naming.results =
		big_realloc(NULL, naming.count, sizeof *results);
	g_autofree uint32_t *places = big_new(uint32_t, object_count);
	g_autoptr(GArray) objects = naming.objects =
		g_array_new(false, false, sizeof(struct object_naming));
	GArray *of_object = naming.names->state->of_object;

	naming.order = order;
	naming.place_of_object = places;
	g_array_set_clear_func(objects, (GDestroyNotify)object_naming_fini);
	g_array_set_size(of_object, MAX(of_object->len, object_count));
	list_objects(&naming);
	for_each_location_run(naming.locations, order, naming.count, profile->options.jobs,
			      progress, name_run, &naming);

	/* Cancelling leaves some out. */
	for (guint place = 0; place < objects->len; place++)
		if (!object_at(&naming, place)->added)
			intern_object(&naming, object_at(&naming, place), 0);
	number_functions(&naming);
	add_frames(&naming);
}

static char *describe_unnamed(const struct function *function)
{
	const char *object = function->object->name;
	bool bracketed = object[0] == '[' && g_str_has_suffix(object, "]");
	int length = (int)strlen(object) - 2 * bracketed;

	if (function->object->kind == OBJECT_MEMORY && !function->size)
		return g_strdup_printf(object[0] == '[' ? "%s" : "[%s]", object);
	if (!function->size)
		return g_strdup_printf("[%.*s]", length, object + bracketed);
	return g_strdup_printf("[%.*s+0x%" PRIx64 "]", length, object + bracketed,
			       function->address);
}

static char *make_name(const struct profile *profile, const struct function *function)
{
	if (!function->symbol)
		return describe_unnamed(function);
	return profile->options.symbols.no_demangle
		       ? g_strdup(function->symbol)
		       : spell_plainly(demangle_short(function->symbol), function->dotted);
}

/* NULL unless a JIT's symbol says which file the function is from. That becomes its object. */
static char *name_by_own_file(const struct profile *profile, struct function *function,
			      struct arena *arena)
{
	SCOPED(generated_name) parsed = { 0 };

	if (!object_is_of_jit(function->object) || !function->symbol ||
	    profile->options.symbols.no_demangle ||
	    !generated_name_parse(function->symbol, &parsed))
		return NULL;

	struct object *file = arena_alloc(arena, sizeof *file);

	*file = (struct object){ .kind = function->object->kind,
				 .name = arena_keep_text(arena, parsed.file),
				 .path = arena_keep_text(arena, parsed.path) };
	function->object = file;
	function->has_own_file = true;
	function->declaration = parsed.line;
	return g_steal_pointer(&parsed.name);
}

static void make_names(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct naming *naming = context;

	for (size_t i = begin; i < end; i++) {
		struct function *function = naming->names->functions[naming->first_function + i];
		struct arena *arena = &naming->names->state->arenas[worker];
		g_autofree char *name = name_by_own_file(naming->profile, function, arena);

		if (!name)
			name = make_name(naming->profile, function);
		function->name = arena_keep_text(arena, name);
		naming->name_hashes[i] = XXH3_64bits(name, strlen(name));
	}
}

void names_extend(struct names *names, const struct profile *profile, struct progress *progress)
{
	uint32_t count = profile->location_count - names->location_count;
	struct naming naming = { .names = names,
				 .profile = profile,
				 .count = count,
				 .first_function = names->function_count };

	progress_begin(progress, names->inlines ? "reading debug information" : "reading symbols",
		       count);
	if (!count)
		return;
	naming.locations = profile->locations + names->location_count;
	name_locations(naming, progress);

	uint32_t added = names->function_count - naming.first_function;
	g_autofree uint64_t *name_hashes = naming.name_hashes = big_new(uint64_t, added);

	parallel_ranges(profile->options.jobs, added, FUNCTIONS_PER_JOB, make_names, &naming);
	same_names_join(names->state->same_names, profile, names, naming.first_function,
			name_hashes);
	names->lines_are_whole = false;
}

struct names *names_new(const struct profile *profile, bool inlines, struct progress *progress)
{
	struct names *names = g_new0(struct names, 1);
	struct names_state *state = names->state = g_new0(struct names_state, 1);
	struct function hidden = { .name = "[hidden]",
				   .object = profile_object(profile, UNKNOWN_OBJECT),
				   .object_id = UNKNOWN_OBJECT };

	names->inlines = inlines;
	names->first_frame = g_new0(uint32_t, 1);
	state->functions = g_ptr_array_new();
	state->of_object = g_array_new(false, true, sizeof(struct object_functions));
	g_array_set_clear_func(state->of_object, (GDestroyNotify)object_functions_fini);
	state->same_names = same_names_new();
	state->arena_count = profile->options.jobs;
	state->arenas = g_new0(struct arena, state->arena_count);
	number_function(state,
			memcpy(arena_alloc(state->arenas, sizeof hidden), &hidden, sizeof hidden));
	names->functions = (struct function **)state->functions->pdata;
	names->function_count = 1;

	names_extend(names, profile, progress);
	return names;
}

struct names *names_copy(const struct names *names)
{
	struct names *copy = g_memdup2(names, sizeof *names);

	copy->functions = g_memdup2(names->functions, names->function_count * sizeof(void *));
	copy->first_frame = g_memdup2(names->first_frame,
				      (names->location_count + (size_t)1) * sizeof(uint32_t));
	copy->frame_functions =
		g_memdup2(names->frame_functions,
			  names->first_frame[names->location_count] * sizeof(uint32_t));
	copy->lines = NULL;
	copy->lines_are_whole = false;
	copy->state = NULL;
	return copy;
}

static void names_state_free(struct names_state *state)
{
	g_ptr_array_unref(state->functions);
	g_array_unref(state->of_object);
	same_names_free(state->same_names);
	for (unsigned i = 0; i < state->arena_count; i++)
		arena_fini(&state->arenas[i]);
	g_free(state->arenas);
	g_free(state);
}

void names_free(struct names *names)
{
	if (names->state)
		names_state_free(names->state);
	else
		g_free(names->functions);
	g_free(names->frame_functions);
	g_free(names->lines);
	g_free(names->first_frame);
	g_free(names);
}

char *function_full_name(const struct profile *profile, const struct function *function)
{
	SCOPED(generated_name) parsed = { 0 };

	if (!function->symbol || profile->options.symbols.no_demangle)
		return g_strdup(function->name);
	if (function->has_own_file && generated_name_parse(function->symbol, &parsed))
		return g_steal_pointer(&parsed.full_name);

	g_autofree char *stem = g_strndup(function->symbol, symbol_stem_length(function->symbol));

	return spell_plainly(demangle_full(function->dotted ? function->symbol : stem),
			     function->dotted);
}

char *function_label(const struct function *function)
{
	return g_strconcat(function->name, g_atomic_pointer_get(&function->remark), NULL);
}
