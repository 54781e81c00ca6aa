#include "profile/object_naming.h"

#include "profile/code.h"
#include "profile/state.h"
#include "symbols/spelling.h"

enum {
	RECENT_LEVELS = 32,
};

/* A real function goes by its start; a function in the debug information by its declaration. */
struct function_identity {
	uint64_t name_hash; /* 0 for a real one */
	uint64_t place;
};

/* A function that the debug information has at some locations. */
struct inline_level {
	const char *name;
	uint64_t declaration;
	uint32_t outer; /* the level that it was inlined into, or NO_ID */
	uint32_t depth; /* the outermost has 1 */
};

/* Neighbouring locations share one. */
struct found_symbol {
	struct symbol symbol;
	struct function *function;
};

/* Some of the locations, while the symbolizer answers. */
struct lookup {
	struct object_naming *naming;
	struct location_result *results;
	uint32_t recent[RECENT_LEVELS]; /* the last level at each depth */
};

static const struct inline_level *level_at(const struct object_naming *naming, uint32_t index)
{
	return index_key(&naming->levels, index);
}

static struct found_symbol *symbol_at(const struct object_naming *naming, uint32_t index)
{
	return &g_array_index(naming->symbols, struct found_symbol, index);
}

static void keep_levels(void *context, size_t index, const struct source_frame *frames,
			size_t count)
{
	struct lookup *lookup = context;
	struct index *levels = &lookup->naming->levels;
	uint32_t outer = NO_ID;

	for (uint32_t depth = 1; depth <= count; depth++) {
		const struct source_frame *frame = &frames[count - depth];
		uint32_t *recent = &lookup->recent[depth % RECENT_LEVELS];
		const struct inline_level *known =
			*recent < levels->count ? level_at(lookup->naming, *recent) : NULL;

		if (!known || known->outer != outer || known->name != frame->name ||
		    known->declaration != frame->declaration) {
			struct inline_level level = { frame->name, frame->declaration, outer,
						      depth };

			*recent = index_intern(levels, &level, sizeof level);
		}
		outer = *recent;
	}
	lookup->results[index].innermost = outer;
}

static bool symbols_equal(const struct symbol *a, const struct symbol *b)
{
	return a->name == b->name && a->start == b->start && a->size == b->size;
}

static void add_symbol(struct object_naming *naming, struct symbol symbol)
{
	if (!naming->symbols)
		naming->symbols = g_array_new(false, false, sizeof(struct found_symbol));
	g_array_append_vals(naming->symbols, &(struct found_symbol){ symbol, NULL }, 1);
}

static void look_up_symbols(struct lookup *lookup, const struct profile *profile,
			    const uint64_t *offsets, size_t count)
{
	struct object_naming *naming = lookup->naming;
	g_autofree struct symbol *symbols = big_realloc(NULL, count, sizeof *symbols);

	profile_find_functions(profile, naming->object, offsets, count, symbols);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || !symbols_equal(&symbols[i], &symbols[i - 1]))
			add_symbol(naming, symbols[i]);
		lookup->results[i] = (struct location_result){ naming->symbols->len - 1, NO_ID };
	}
}

void object_naming_look_up(struct object_naming *naming, const struct profile *profile,
			   const struct location_run *run, bool inlines)
{
	struct lookup lookup = { .naming = naming, .results = naming->results + run->done };

	look_up_symbols(&lookup, profile, run->offsets, run->count);
	if (!inlines)
		return;
	if (!run->done)
		index_init(&naming->levels, sizeof(struct inline_level));
	profile_find_source(profile, run->object, run->offsets, run->count, SOURCE_INLINES,
			    run->jobs, keep_levels, &lookup);
}

/* Holds NULL for a new identity. The pointer is valid until the next call. */
static struct function **find_entry(struct object_functions *known,
				    struct function_identity identity)
{
	if (!known->functions)
		index_init(&known->identities, sizeof identity);

	uint32_t count = known->identities.count;
	uint32_t id = index_intern(&known->identities, &identity, sizeof identity);

	if (id == count)
		grow_array(known->functions, id)[id] = NULL;
	return &known->functions[id];
}

static struct function *add_function(struct object_naming *naming,
				     const struct function_target *target)
{
	struct function *function = arena_alloc(target->arena, sizeof *function);

	*function = (struct function){ .object = profile_object(target->profile, naming->object),
				       .object_id = naming->object,
				       .id = target->first_id + naming->added->len,
				       .shown_as = NO_ID };
	g_ptr_array_add(naming->added, function);
	return function;
}

static struct function *intern_real(struct object_naming *naming,
				    const struct function_target *target,
				    const struct symbol *symbol)
{
	bool bounded = symbol->name || symbol->size;
	struct function **entry =
		find_entry(target->known,
			   (struct function_identity){ .place = bounded ? symbol->start + 1 : 0 });

	if (*entry)
		return *entry;

	struct function *function = *entry = add_function(naming, target);

	function->symbol = symbol->name;
	if (bounded) {
		function->start = symbol->start;
		function->size = symbol->size;
		function->address = symbol->address;
	}
	if (function->object->kind == OBJECT_SCRIPT)
		function->declaration = (uint32_t)symbol->address;
	return function;
}

static struct function **find_declared(const struct function_target *target,
				       const struct inline_level *level)
{
	uint64_t hash = level->name ? XXH3_64bits(level->name, strlen(level->name)) : 0;

	return find_entry(target->known,
			  (struct function_identity){ MAX(hash, 1), level->declaration });
}

static struct function *intern_inlined(struct object_naming *naming,
				       const struct function_target *target,
				       const struct inline_level *level)
{
	struct function **entry = find_declared(target, level);

	if (*entry)
		return *entry;

	struct function *function = *entry = add_function(naming, target);

	/* The name can lie in a mapped file. */
	function->symbol = function->debug_name = arena_keep_text(target->arena, level->name);
	function->inlined = function->dotted = true;
	function->declaration = (uint32_t)level->declaration;
	return function;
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

static void declare_real(struct object_naming *naming, const struct function_target *target,
			 struct function *function, uint32_t level)
{
	const struct inline_level *outermost = level_at(naming, level);

	while (outermost->outer != NO_ID)
		outermost = level_at(naming, outermost->outer);
	if (!describes(outermost, function))
		return;

	struct function **entry = find_declared(target, outermost);

	function->debug_name = outermost->name;
	function->declaration = (uint32_t)outermost->declaration;
	if (!*entry)
		*entry = function;
	else if ((*entry)->inlined)
		function->shown_as = (*entry)->shown_as;
}

/* The real functions are declared first, so that their inlined copies can join them in one row. */
static void intern_levels(struct object_naming *naming, const struct function_target *target)
{
	const struct location_result *result, *end = naming->results + naming->count;
	uint32_t undeclared = target->first_id;

	for (result = naming->results; result < end; result++) {
		struct function *real = symbol_at(naming, result->symbol)->function;

		if (real->id >= undeclared && result->innermost != NO_ID) {
			declare_real(naming, target, real, result->innermost);
			undeclared = real->id + 1;
		}
	}
	naming->inlined = g_new0(struct function *, naming->levels.count);
	for (result = naming->results; result < end; result++)
		for (uint32_t level = result->innermost;
		     level != NO_ID && !naming->inlined[level] &&
		     level_at(naming, level)->outer != NO_ID;
		     level = level_at(naming, level)->outer)
			naming->inlined[level] =
				intern_inlined(naming, target, level_at(naming, level));
}

void object_naming_intern(struct object_naming *naming, const struct function_target *target)
{
	if (!naming->symbols) {
		add_symbol(naming, (struct symbol){ 0 });
		for (uint32_t i = 0; i < naming->count; i++)
			naming->results[i] = (struct location_result){ 0, NO_ID };
	}
	naming->added = g_ptr_array_new();
	for (guint i = 0; i < naming->symbols->len; i++)
		symbol_at(naming, i)->function =
			intern_real(naming, target, &symbol_at(naming, i)->symbol);
	naming->real_count = naming->added->len;
	same_names_find_shared_code(target->same_names, target->profile,
				    (struct function **)naming->added->pdata, naming->real_count);
	if (naming->levels.count)
		intern_levels(naming, target);
}

uint32_t object_naming_frame_count(const struct object_naming *naming,
				   struct location_result result)
{
	return result.innermost == NO_ID ? 1 : level_at(naming, result.innermost)->depth;
}

void object_naming_list_frames(const struct object_naming *naming, struct location_result result,
			       uint32_t *frames)
{
	for (uint32_t level = result.innermost; level != NO_ID && naming->inlined[level];
	     level = level_at(naming, level)->outer)
		*frames++ = naming->inlined[level]->id;
	*frames = symbol_at(naming, result.symbol)->function->id;
}

void object_naming_fini(struct object_naming *naming)
{
	g_array_unref(naming->symbols);
	index_fini(&naming->levels);
	g_free(naming->inlined);
	g_ptr_array_unref(naming->added);
}

void object_functions_fini(struct object_functions *known)
{
	index_fini(&known->identities);
	g_free(known->functions);
}
