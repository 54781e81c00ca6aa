#include "base/parallel.h"
#include "profile/lookups.h"
#include "profile/state.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum {
	FUNCTIONS_PER_JOB = 256
};

/* A real function goes by its start; a function in the debug information by its declaration. */
struct function_key {
	const char *name;
	uint64_t place;
	uint64_t object;
};

/* Functions by key. */
struct function_map {
	struct index keys;
	GArray *functions; /* uint32_t */
};

struct names_state {
	GPtrArray *functions;
	GArray *frame_functions;
	struct function_map real;
	struct function_map declared;      /* by interned name */
	struct function_map declared_seen; /* by the symbolizer's pointer, to hash few strings */
	GStringChunk *strings;
	struct source_line *lines;
};

/* What the symbolizer said of one location. */
struct answer {
	const GArray *levels; /* struct source_frame, of the whole run */
	uint32_t first_level, level_count;
};

struct naming {
	struct names *names;
	const struct profile *profile;
	const struct location *locations; /* from `first_location` on */
	uint32_t first_location, first_function;
	struct symbol *symbols;
	struct answer *answers;
	GArray **levels; /* by each run's first location */
};

static void function_map_init(struct function_map *map)
{
	index_init(&map->keys, sizeof(struct function_key));
	map->functions = g_array_new(false, false, sizeof(uint32_t));
}

static void function_map_fini(struct function_map *map)
{
	index_fini(&map->keys);
	g_array_unref(map->functions);
}

/* Holds NO_ID for a new key. The pointer dies with the map's next use. */
static uint32_t *function_map_entry(struct function_map *map, struct function_key key)
{
	uint32_t id = index_intern(&map->keys, &key, sizeof key), none = NO_ID;

	if (id == map->functions->len)
		g_array_append_val(map->functions, none);
	return &g_array_index(map->functions, uint32_t, id);
}

static void function_free(void *pointer)
{
	struct function *function = pointer;

	g_free((char *)function->name);
	g_free(function);
}

static struct function *add_function(struct names *names, const struct profile *profile,
				     uint32_t object, const char *symbol)
{
	struct function *function = g_new(struct function, 1);

	*function = (struct function){
		.symbol = symbol,
		.object = model_object(profile->model, object),
		.object_id = object,
		.id = names->state->functions->len,
		.shown_as = names->state->functions->len,
	};
	g_ptr_array_add(names->state->functions, function);
	return function;
}

struct run_answers {
	struct answer *answers;
	GArray *levels;
};

static void keep_levels(void *context, size_t index, const struct source_frame *frames,
			size_t count)
{
	struct run_answers *run = context;

	run->answers[index] = (struct answer){ run->levels, run->levels->len, (uint32_t)count };
	g_array_append_vals(run->levels, frames, (guint)count);
}

static void look_up_run(void *context, const struct location_run *run)
{
	struct naming *naming = context;
	struct symbolizer *symbolizer = naming->names->symbolizer;
	uint32_t at = run->first;

	symbolizer_find_functions(symbolizer, run->object, run->offsets, run->count,
				  naming->symbols + at);
	if (!naming->names->inlines)
		return;
	naming->levels[at] = g_array_new(false, false, sizeof(struct source_frame));
	symbolizer_find_source(symbolizer, run->object, run->offsets, run->count, SOURCE_INLINES,
			       run->jobs, keep_levels,
			       &(struct run_answers){ naming->answers + at, naming->levels[at] });
}

static void join_copies(struct names_state *state, struct function *function)
{
	const char *name = g_string_chunk_insert_const(state->strings, function->symbol);
	uint32_t *first = function_map_entry(&state->declared,
					     (struct function_key){ name, 0, function->object_id });

	function->shown_as = *first = MIN(*first, function->id);
}

static uint32_t intern_real(struct naming *naming, uint32_t object, const struct symbol *symbol)
{
	bool bounded = symbol->name || symbol->size;
	struct function_key key = { NULL, bounded ? symbol->start + 1 : 0, object };

	uint32_t *id = function_map_entry(&naming->names->state->real, key);

	if (*id == NO_ID) {
		struct function *function =
			add_function(naming->names, naming->profile, object, symbol->name);

		if (bounded) {
			function->start = symbol->start;
			function->size = symbol->size;
			function->address = symbol->address;
		}
		*id = function->id;
		if (symbol->name && function->object->kind == OBJECT_MEMORY)
			join_copies(naming->names->state, function);
	}
	return *id;
}

/* `real` is the function's out-of-line copy where this level is that, and else NO_ID. */
static uint32_t intern_declared(struct naming *naming, uint32_t object,
				const struct source_frame *level, uint32_t real)
{
	struct names_state *state = naming->names->state;
	struct function_key key = { level->name, level->declaration, object };
	uint32_t *seen = function_map_entry(&state->declared_seen, key);

	if (*seen != NO_ID)
		return *seen;
	key.name = key.name ? g_string_chunk_insert_const(state->strings, key.name) : NULL;

	uint32_t *id = function_map_entry(&state->declared, key);

	if (*id == NO_ID && real == NO_ID) {
		struct function *function =
			add_function(naming->names, naming->profile, object, key.name);

		function->inlined = true;
		*id = function->id;
	} else if (*id == NO_ID) {
		*id = real;
	}
	return *seen = *id;
}

static const struct source_frame *answer_level(const struct answer *answer, uint32_t index)
{
	return &g_array_index(answer->levels, struct source_frame, answer->first_level + index);
}

/* Real functions come first, so that their inlined copies can join them in one row. */
static void intern_functions(struct naming *naming, uint32_t count)
{
	struct names *names = naming->names;
	const struct location *locations = naming->locations;
	GArray *frames = names->state->frame_functions;
	g_autofree uint32_t *real = big_new(uint32_t, count);

	for (uint32_t i = 0; i < count; i++) {
		const struct symbol *symbol = &naming->symbols[i];
		const struct answer *answer = &naming->answers[i];

		if (i > 0 && symbol->name && symbol->name == symbol[-1].name &&
		    symbol->start == symbol[-1].start &&
		    locations[i].object == locations[i - 1].object) {
			real[i] = real[i - 1];
			continue;
		}
		real[i] = intern_real(naming, locations[i].object, symbol);

		const struct source_frame *outermost =
			answer->level_count ? answer_level(answer, answer->level_count - 1) : NULL;

		if (outermost && symbol->name && g_strcmp0(outermost->name, symbol->name) == 0)
			intern_declared(naming, locations[i].object, outermost, real[i]);
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct answer *answer = &naming->answers[i];

		for (uint32_t level = 0; level + 1 < answer->level_count; level++) {
			uint32_t id = intern_declared(naming, locations[i].object,
						      answer_level(answer, level), NO_ID);

			g_array_append_val(frames, id);
		}
		g_array_append_val(frames, real[i]);
		names->first_frame[naming->first_location + i + 1] = frames->len;
	}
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

static void spell_names(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct naming *naming = context;

	for (size_t i = begin; i < end; i++) {
		struct function *function = naming->names->functions[naming->first_function + i];

		if (!function->symbol)
			function->name = describe_unnamed(function);
		else if (naming->profile->options.symbols.no_demangle)
			function->name = g_strdup(function->symbol);
		else
			function->name = demangle_short(function->symbol);
	}
}

/* A copy, because the browser can add locations while another thread names them. */
static struct location *copy_locations(const struct profile *profile, uint32_t first,
				       uint32_t *count)
{
	pthread_mutex_lock(&profile->state->locations_lock);
	*count = profile->location_count - first;

	struct location *copy = g_memdup2(profile->locations + first, *count * sizeof *copy);

	pthread_mutex_unlock(&profile->state->locations_lock);
	return copy;
}

void names_extend(struct names *names, const struct profile *profile, struct progress *progress)
{
	struct names_state *state = names->state;
	uint32_t count;
	g_autofree struct location *locations =
		copy_locations(profile, names->location_count, &count);
	g_autofree struct symbol *symbols = big_new(struct symbol, count);
	g_autofree struct answer *answers = big_new(struct answer, count);
	g_autofree GArray **levels = big_new(GArray *, count);
	struct naming naming = {
		names,   profile, locations, names->location_count, state->functions->len,
		symbols, answers, levels
	};

	progress_begin(progress, names->inlines ? "reading debug information" : "reading symbols",
		       count);
	for_each_location_run(locations, count, profile->options.jobs, progress, look_up_run,
			      &naming);
	big_renew(names->first_frame, (size_t)names->location_count + count + 1);
	intern_functions(&naming, count);
	for (uint32_t i = 0; i < count; i++)
		g_clear_pointer(&levels[i], g_array_unref);

	names->location_count += count;
	names->frame_functions = (void *)state->frame_functions->data;
	names->functions = (struct function **)state->functions->pdata;
	names->function_count = state->functions->len;
	parallel_ranges(profile->options.jobs, names->function_count - naming.first_function,
			FUNCTIONS_PER_JOB, spell_names, &naming);
	if (count > 0)
		g_clear_pointer(&state->lines, g_free);
}

struct names *names_new(struct profile *profile, struct symbolizer *symbolizer, bool inlines,
			struct progress *progress)
{
	struct names *names = g_new0(struct names, 1);
	struct names_state *state = names->state = g_new0(struct names_state, 1);

	names->symbolizer = symbolizer;
	names->inlines = inlines;
	names->first_frame = g_new0(uint32_t, 1);
	state->functions = g_ptr_array_new_with_free_func(function_free);
	state->frame_functions = g_array_new(false, false, sizeof(uint32_t));
	state->strings = g_string_chunk_new(16384);
	function_map_init(&state->real);
	function_map_init(&state->declared);
	function_map_init(&state->declared_seen);
	add_function(names, profile, UNKNOWN_OBJECT, NULL)->name = g_strdup("[hidden]");

	names_extend(names, profile, progress);
	return names;
}

void names_free(struct names *names)
{
	struct names_state *state = names->state;

	g_ptr_array_unref(state->functions);
	g_array_unref(state->frame_functions);
	function_map_fini(&state->real);
	function_map_fini(&state->declared);
	function_map_fini(&state->declared_seen);
	g_string_chunk_free(state->strings);
	g_free(state->lines);
	g_free(state);
	for (size_t i = 0; i < G_N_ELEMENTS(names->paths); i++) {
		g_clear_pointer(&names->paths[i].sequences, sequences_free);
		g_free(names->paths[i].of_stack);
	}
	g_free(names->first_frame);
	g_free(names);
}

struct run_lines {
	const struct names *names;
	uint32_t first_location;
};

/* From the real function inwards, because names without inlined frames have only that one. */
static void keep_lines(void *context, size_t index, const struct source_frame *levels, size_t count)
{
	const struct run_lines *run = context;
	const uint32_t *first_frame = run->names->first_frame + run->first_location + index;

	for (uint32_t frame = first_frame[1]; frame > first_frame[0] && count > 0; count--)
		run->names->state->lines[--frame] =
			(struct source_line){ levels[count - 1].file, levels[count - 1].line };
}

static void look_up_lines(void *context, const struct location_run *run)
{
	const struct names *names = context;

	symbolizer_find_source(names->symbolizer, run->object, run->offsets, run->count,
			       SOURCE_INLINES_AND_LINES, run->jobs, keep_lines,
			       &(struct run_lines){ names, run->first });
}

const struct source_line *names_lines(struct names *names, const struct profile *profile)
{
	if (!names->state->lines) {
		names->state->lines =
			big_new(struct source_line, names->first_frame[names->location_count]);
		for_each_location_run(profile->locations, names->location_count,
				      profile->options.jobs, NULL, look_up_lines, names);
	}
	return names->state->lines;
}

char *function_full_name(const struct profile *profile, const struct function *function)
{
	if (!function->symbol || profile->options.symbols.no_demangle)
		return g_strdup(function->name);
	return demangle_full(function->symbol);
}
