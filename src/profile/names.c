#include "base/index.h"
#include "base/parallel.h"
#include "profile/code.h"
#include "profile/lookups.h"
#include "profile/same_names.h"
#include "profile/state.h"
#include "symbols/demangle.h"
#include "symbols/spelling.h"

#include <inttypes.h>

enum {
	LOCATIONS_PER_LOOKUP = 1 << 19, /* each takes some 70 bytes while it is looked up */
	RECENT_LEVELS = 32,
	FUNCTIONS_PER_JOB = 256,
	FUNCTIONS_PER_BLOCK = 256,
};

/* A real function goes by its start; a function in the debug information by its declaration. */
struct function_identity {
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
	GPtrArray *functions; /* allocated in blocks */
	GArray *frame_functions;
	struct function_map real;
	struct function_map declared;      /* by interned name */
	struct function_map declared_seen; /* by the symbolizer's pointer, to hash few strings */
	struct same_names *same_names;
	GStringChunk *strings;
};

/* A function that the debug information has at some locations. Neighbours share their levels. */
struct inline_level {
	const char *name;
	uint64_t declaration;
	uint32_t outer;    /* the level that it was inlined into, or NO_ID */
	uint32_t depth;    /* the outermost has 1 */
	uint32_t function; /* of an inlined one; NO_ID until it is interned */
};

/* What the symbolizer said of one object's locations. */
struct object_results {
	GArray *symbols, *levels;
};

/* Of one location: indexes into its object's object_results. */
struct location_result {
	uint32_t symbol;
	uint32_t innermost; /* NO_ID if it has no levels */
};

struct naming {
	struct names *names;
	const struct profile *profile;
	const struct location *locations; /* from `first_location` on */
	const uint32_t *order;            /* of those, which the results go by */
	uint32_t first_location, first_function;
	struct location_result *results;
	struct object_results *object_results; /* by object */
	uint64_t *name_hashes;                 /* from `first_function` on */
};

static void function_map_init(struct function_map *map)
{
	index_init(&map->keys, sizeof(struct function_identity));
	map->functions = g_array_new(false, false, sizeof(uint32_t));
}

static void function_map_fini(struct function_map *map)
{
	index_fini(&map->keys);
	g_array_unref(map->functions);
}

/* Holds NO_ID for a new key. The pointer is valid until the map's next use. */
static uint32_t *function_map_entry(struct function_map *map, struct function_identity key)
{
	uint32_t id = index_intern(&map->keys, &key, sizeof key), none = NO_ID;

	if (id == map->functions->len)
		g_array_append_val(map->functions, none);
	return &g_array_index(map->functions, uint32_t, id);
}

static void free_functions(GPtrArray *functions)
{
	for (guint id = functions->len; id-- > 0;) {
		struct function *function = functions->pdata[id];

		g_free((char *)function->name);
		if (id % FUNCTIONS_PER_BLOCK == 0)
			g_free(function);
	}
	g_ptr_array_unref(functions);
}

static struct function *add_function(struct names *names, const struct profile *profile,
				     uint32_t object, const char *symbol)
{
	GPtrArray *functions = names->state->functions;
	struct function *function =
		functions->len % FUNCTIONS_PER_BLOCK
			? (struct function *)functions->pdata[functions->len - 1] + 1
			: g_new(struct function, FUNCTIONS_PER_BLOCK);

	*function = (struct function){
		.symbol = symbol,
		.object = profile_object(profile, object),
		.object_id = object,
		.id = functions->len,
		.shown_as = functions->len,
	};
	g_ptr_array_add(functions, function);
	return function;
}

/* Some of one object's locations, while the symbolizer results. */
struct lookup {
	struct object_results *object_results;
	struct location_result *results;
	uint32_t recent[RECENT_LEVELS]; /* the last level that was added at each depth */
};

static struct inline_level *level_at(const struct object_results *object_results, uint32_t index)
{
	return &g_array_index(object_results->levels, struct inline_level, index);
}

static void keep_levels(void *context, size_t index, const struct source_frame *frames,
			size_t count)
{
	struct lookup *lookup = context;
	GArray *levels = lookup->object_results->levels;
	uint32_t outer = NO_ID;

	for (uint32_t depth = 1; depth <= count; depth++) {
		const struct source_frame *frame = &frames[count - depth];
		uint32_t *recent = &lookup->recent[depth % RECENT_LEVELS];
		const struct inline_level *known =
			*recent < levels->len ? level_at(lookup->object_results, *recent) : NULL;

		if (!known || known->outer != outer || known->name != frame->name ||
		    known->declaration != frame->declaration) {
			struct inline_level level = { frame->name, frame->declaration, outer, depth,
						      NO_ID };

			*recent = levels->len;
			g_array_append_val(levels, level);
		}
		outer = *recent;
	}
	lookup->results[index].innermost = outer;
}

static bool symbols_equal(const struct symbol *a, const struct symbol *b)
{
	return a->name == b->name && a->start == b->start && a->size == b->size;
}

static void look_up(const struct naming *naming, struct location_run run)
{
	struct lookup lookup = { &naming->object_results[run.object],
				 naming->results + (run.indexes - naming->order),
				 { 0 } };
	g_autofree struct symbol *symbols = big_realloc(NULL, run.count, sizeof *symbols);

	profile_find_functions(naming->profile, run.object, run.offsets, run.count, symbols);
	for (size_t i = 0; i < run.count; i++) {
		if (i == 0 || !symbols_equal(&symbols[i], &symbols[i - 1]))
			g_array_append_val(lookup.object_results->symbols, symbols[i]);
		lookup.results[i] =
			(struct location_result){ lookup.object_results->symbols->len - 1, NO_ID };
	}
	if (naming->names->inlines)
		profile_find_source(naming->profile, run.object, run.offsets, run.count,
				    SOURCE_INLINES, run.jobs, keep_levels, &lookup);
}

static void look_up_run(void *context, const struct location_run *run)
{
	const struct naming *naming = context;

	naming->object_results[run->object] =
		(struct object_results){ g_array_new(false, false, sizeof(struct symbol)),
					 g_array_new(false, false, sizeof(struct inline_level)) };
	for (uint32_t done = 0; done < run->count; done += LOCATIONS_PER_LOOKUP) {
		struct location_run part = *run;

		part.indexes += done;
		part.offsets += done;
		part.count = MIN(run->count - done, LOCATIONS_PER_LOOKUP);
		look_up(naming, part);
	}
}

static uint32_t object_at(const struct naming *naming, uint32_t index)
{
	return naming->locations[naming->order[index]].object;
}

/* NULL if the location has no levels. A cancelled lookup has no object_results. */
static struct inline_level *innermost_at(const struct naming *naming, uint32_t index)
{
	const struct object_results *object_results =
		&naming->object_results[object_at(naming, index)];
	uint32_t innermost = naming->results[index].innermost;

	return object_results->levels && innermost != NO_ID ? level_at(object_results, innermost)
							    : NULL;
}

static uint32_t intern_real(struct naming *naming, uint32_t object, const struct symbol *symbol)
{
	bool bounded = symbol->name || symbol->size;
	struct function_identity key = { NULL, bounded ? symbol->start + 1 : 0, object };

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
	}
	return *id;
}

/* `real` is the function's out-of-line copy where this level is that, and else NO_ID. */
static uint32_t intern_declared(struct naming *naming, uint32_t object,
				const struct inline_level *level, uint32_t real)
{
	struct names_state *state = naming->names->state;
	struct function_identity key = { level->name, level->declaration, object };
	uint32_t *seen = function_map_entry(&state->declared_seen, key);

	if (*seen != NO_ID)
		return *seen;
	key.name = key.name ? g_string_chunk_insert_const(state->strings, key.name) : NULL;

	uint32_t *id = function_map_entry(&state->declared, key);

	if (*id == NO_ID && real == NO_ID) {
		struct function *function =
			add_function(naming->names, naming->profile, object, key.name);

		function->inlined = true;
		function->dotted = true;
		function->debug_name = key.name;
		function->declaration = (uint32_t)level->declaration;
		*id = function->id;
	} else if (*id == NO_ID) {
		*id = real;
	}
	return *seen = *id;
}

/*
 * The two may spell a name differently, as with read and __GI___libc_read. Only where code is
 * shared can the debug information be of another function than the symbol.
 */
static bool describes(const struct inline_level *level, const struct function *function)
{
	if (!level->name || !function->symbol)
		return false;

	size_t stem = symbol_stem_length(function->symbol);

	return !function->shares_code ||
	       (strncmp(level->name, function->symbol, stem) == 0 && !level->name[stem]);
}

static void declare_real(struct naming *naming, struct function *function,
			 const struct inline_level *level)
{
	const struct inline_level *outermost = level;

	while (outermost->outer != NO_ID)
		outermost =
			level_at(&naming->object_results[function->object_id], outermost->outer);
	if (!describes(outermost, function))
		return;

	uint32_t first = intern_declared(naming, function->object_id, outermost, function->id);
	const struct function *known = naming->names->state->functions->pdata[first];

	function->debug_name = outermost->name;
	function->declaration = (uint32_t)outermost->declaration;
	if (known->inlined)
		function->shown_as = known->shown_as;
}

/* They come first, so that their inlined copies can join them in one row. */
static void intern_real_functions(struct naming *naming, uint32_t count, uint32_t *real)
{
	GPtrArray *functions = naming->names->state->functions;
	uint32_t undeclared = naming->first_function;

	for (uint32_t i = 0, previous_object = NO_ID; i < count; i++) {
		uint32_t object = object_at(naming, i), symbol = naming->results[i].symbol;
		const GArray *symbols = naming->object_results[object].symbols;

		if (object == previous_object && symbol == naming->results[i - 1].symbol)
			real[i] = real[i - 1];
		else
			real[i] =
				intern_real(naming, object,
					    symbols ? &g_array_index(symbols, struct symbol, symbol)
						    : &(struct symbol){ 0 });
		previous_object = object;
	}
	same_names_find_shared_code(naming->names->state->same_names, naming->profile,
				    (struct function **)functions->pdata + naming->first_function,
				    functions->len - naming->first_function);
	for (uint32_t i = 0; naming->names->inlines && i < count; i++) {
		if (real[i] >= undeclared && innermost_at(naming, i)) {
			declare_real(naming, functions->pdata[real[i]], innermost_at(naming, i));
			undeclared = real[i] + 1;
		}
	}
}

static void intern_functions(struct naming *naming, uint32_t count)
{
	uint32_t *first_frame = naming->names->first_frame + naming->first_location;
	GArray *frames = naming->names->state->frame_functions;
	g_autofree uint32_t *real = big_new(uint32_t, count);

	intern_real_functions(naming, count, real);
	for (uint32_t i = 0; i < count; i++)
		first_frame[naming->order[i] + 1] =
			innermost_at(naming, i) ? innermost_at(naming, i)->depth : 1;
	for (uint32_t i = 0; i < count; i++)
		first_frame[i + 1] += first_frame[i];
	g_array_set_size(frames, first_frame[count]);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t object = object_at(naming, i);
		uint32_t *frame = &g_array_index(frames, uint32_t, first_frame[naming->order[i]]);

		for (struct inline_level *level = innermost_at(naming, i);
		     level && level->outer != NO_ID;
		     level = level_at(&naming->object_results[object], level->outer)) {
			if (level->function == NO_ID)
				level->function = intern_declared(naming, object, level, NO_ID);
			*frame++ = level->function;
		}
		*frame = real[i];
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

static void make_names(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct naming *naming = context;

	for (size_t i = begin; i < end; i++) {
		struct function *function = naming->names->functions[naming->first_function + i];

		if (!function->symbol)
			function->name = describe_unnamed(function);
		else if (naming->profile->options.symbols.no_demangle)
			function->name = g_strdup(function->symbol);
		else
			function->name =
				spell_plainly(demangle_short(function->symbol), function->dotted);
		naming->name_hashes[i] = XXH3_64bits(function->name, strlen(function->name));
	}
}

void names_extend(struct names *names, const struct profile *profile, struct progress *progress)
{
	struct names_state *state = names->state;
	uint32_t count = profile->location_count - names->location_count;
	const struct location *locations =
		count ? profile->locations + names->location_count : NULL;
	g_autofree uint32_t *order = locations_order(locations, count);
	uint32_t object_count = count ? locations[order[count - 1]].object + 1 : 0;
	g_autofree struct location_result *results = big_new(struct location_result, count);
	g_autofree struct object_results *object_results =
		big_new(struct object_results, object_count);
	struct naming naming = { names,
				 profile,
				 locations,
				 order,
				 names->location_count,
				 state->functions->len,
				 results,
				 object_results,
				 NULL };

	progress_begin(progress, names->inlines ? "reading debug information" : "reading symbols",
		       count);
	for_each_location_run(locations, order, count, profile->options.jobs, progress, look_up_run,
			      &naming);
	big_renew(names->first_frame, (size_t)names->location_count + count + 1);
	intern_functions(&naming, count);
	for (uint32_t i = 0; i < object_count; i++) {
		g_clear_pointer(&object_results[i].symbols, g_array_unref);
		g_clear_pointer(&object_results[i].levels, g_array_unref);
	}

	names->location_count += count;
	names->frame_functions = (void *)state->frame_functions->data;
	names->functions = (struct function **)state->functions->pdata;
	names->function_count = state->functions->len;

	uint32_t added = names->function_count - naming.first_function;
	g_autofree uint64_t *name_hashes = naming.name_hashes = big_new(uint64_t, added);

	parallel_ranges(profile->options.jobs, added, FUNCTIONS_PER_JOB, make_names, &naming);
	same_names_join(state->same_names, profile, names, naming.first_function, name_hashes);
	names->lines_are_whole &= count == 0;
}

struct names *names_new(const struct profile *profile, bool inlines, struct progress *progress)
{
	struct names *names = g_new0(struct names, 1);
	struct names_state *state = names->state = g_new0(struct names_state, 1);

	names->inlines = inlines;
	names->first_frame = g_new0(uint32_t, 1);
	state->functions = g_ptr_array_new();
	state->frame_functions = g_array_new(false, false, sizeof(uint32_t));
	state->strings = g_string_chunk_new(16384);
	function_map_init(&state->real);
	function_map_init(&state->declared);
	function_map_init(&state->declared_seen);
	state->same_names = same_names_new();
	add_function(names, profile, UNKNOWN_OBJECT, NULL)->name = g_strdup("[hidden]");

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
	free_functions(state->functions);
	g_array_unref(state->frame_functions);
	function_map_fini(&state->real);
	function_map_fini(&state->declared);
	function_map_fini(&state->declared_seen);
	same_names_free(state->same_names);
	g_string_chunk_free(state->strings);
	g_free(state);
}

void names_free(struct names *names)
{
	if (names->state) {
		names_state_free(names->state);
	} else {
		g_free(names->functions);
		g_free(names->frame_functions);
	}
	g_free(names->lines);
	g_free(names->first_frame);
	g_free(names);
}

char *function_full_name(const struct profile *profile, const struct function *function)
{
	if (!function->symbol || profile->options.symbols.no_demangle)
		return g_strdup(function->name);

	g_autofree char *stem = g_strndup(function->symbol, symbol_stem_length(function->symbol));

	return spell_plainly(demangle_full(function->dotted ? function->symbol : stem),
			     function->dotted);
}

char *function_label(const struct function *function)
{
	return g_strconcat(function->name, g_atomic_pointer_get(&function->remark), NULL);
}
