#include "profile/same_names.h"

#include "base/index.h"
#include "base/lock.h"
#include "base/shorten.h"
#include "profile/code.h"
#include "profile/lookups.h"
#include "symbols/origin.h"
#include "symbols/spelling.h"

#include <inttypes.h>

/* The kinds of key under which an earlier function is looked up. */
enum lookup_kind {
	BY_IDENTITY,
	BY_UNIT,
	BY_DECLARATION,
	BY_DECLARATION_AND_FILE,
	ROW_BY_IDENTITY,
	ROW_BY_REMARK,
	ACROSS_RUNS, /* these two go beyond one scope */
	ROW_BY_NAME,
};

struct lookup_key {
	uint64_t hash, detail;
	uint32_t kind, scope;
};

/* The first function that had each key. */
struct first_functions {
	struct index keys;
	GArray *ids;
};

struct same_names {
	struct first_functions by_name; /* with the object's; NO_ID once there is a second */
	struct first_functions by_key;
	GArray *scopes; /* struct object_scope, by object */
	GStringChunk *remarks;
	pthread_mutex_t remarks_lock;
};

/*
 * An object. For generated code it is the function's own file, in all processes; or else the
 * objects of a process and of its forked children.
 */
struct object_scope {
	uint32_t id;
	uint64_t name_hash;
};

struct joining {
	struct same_names *same_names;
	const struct profile *profile;
	struct function **functions;
	uint32_t first;     /* of the new ones */
	const char **files; /* by new function, where they were looked up; may be NULL */
};

/* A function whose name another function also has. */
struct candidate {
	struct function *function;
	uint32_t scope;
	uint64_t identity; /* equal for all that may be its copies */
	bool unique;       /* and only for those */
};

static void first_functions_init(struct first_functions *table, size_t key_size)
{
	index_init(&table->keys, key_size);
	table->ids = g_array_new(false, false, sizeof(uint32_t));
}

static void first_functions_fini(struct first_functions *table)
{
	index_fini(&table->keys);
	g_array_unref(table->ids);
}

static inline uint32_t *first_or(struct first_functions *table, const void *key, size_t key_size,
				 uint32_t id)
{
	uint32_t index = index_intern(&table->keys, key, key_size);

	if (index == table->ids->len)
		g_array_append_val(table->ids, id);
	return &g_array_index(table->ids, uint32_t, index);
}

struct same_names *same_names_new(void)
{
	struct same_names *same_names = g_new(struct same_names, 1);

	first_functions_init(&same_names->by_name, sizeof(uint64_t));
	first_functions_init(&same_names->by_key, sizeof(struct lookup_key));
	same_names->scopes = g_array_new(false, false, sizeof(struct object_scope));
	same_names->remarks = g_string_chunk_new(4096);
	pthread_mutex_init(&same_names->remarks_lock, NULL);
	return same_names;
}

void same_names_free(struct same_names *same_names)
{
	first_functions_fini(&same_names->by_name);
	first_functions_fini(&same_names->by_key);
	g_array_unref(same_names->scopes);
	g_string_chunk_free(same_names->remarks);
	pthread_mutex_destroy(&same_names->remarks_lock);
	g_free(same_names);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

static bool is_generated(const struct object *object)
{
	return object_is_of_jit(object) || object->kind == OBJECT_SCRIPT;
}

static bool has_symbol_table(const struct profile *profile, uint32_t object)
{
	return profile_has_code(profile, object) && !is_generated(profile_object(profile, object));
}

static void set_remark(struct same_names *same_names, struct function *function, const char *text)
{
	HOLD(&same_names->remarks_lock);
	g_atomic_pointer_set(&function->remark,
			     g_string_chunk_insert_const(same_names->remarks, text));
}

#define SHARED_REMARK " (shared: "

const char *function_sharing_remark(const struct function *function)
{
	const char *remark = g_atomic_pointer_get(&function->remark);

	return function->shares_code && remark ? strstr(remark, SHARED_REMARK) : "";
}

static void note_sharers(struct same_names *same_names, struct function *function,
			 struct binary *binary)
{
	g_autoptr(GPtrArray) others = binary_code_sharers(binary, function->address);

	if (!others)
		return;

	g_autoptr(GString) text = g_string_new(SHARED_REMARK);

	g_string_append(text, others->pdata[0]);
	if (others->len > 1)
		g_string_append_printf(text, " and %u more", others->len - 1);
	set_remark(same_names, function, g_string_append_c(text, ')')->str);
	function->shares_code = true;
}

void same_names_find_shared_code(struct same_names *same_names, const struct profile *profile,
				 struct function **functions, uint32_t count)
{
	if (!count)
		return;

	uint32_t object = functions[0]->object_id;
	struct binary *binary =
		has_symbol_table(profile, object) ? profile_lock_binary(profile, object) : NULL;
	bool dotted = !binary || binary_is_go(binary);

	for (uint32_t i = 0; i < count; i++) {
		functions[i]->dotted = dotted;
		if (binary && functions[i]->symbol)
			note_sharers(same_names, functions[i], binary);
	}
	if (binary)
		binary_unlock(binary);
}

static uint32_t parent_object(const struct profile *profile, uint32_t id)
{
	const struct profile_object *child = &profile->objects[id];
	uint32_t parent = child->object->forked_from;

	for (uint32_t other = 0; parent != UNKNOWN_OBJECT && other < id; other++)
		if (profile->objects[other].id == parent &&
		    profile->objects[other].symbolizer == child->symbolizer)
			return other;
	return NO_ID;
}

static struct object_scope scope_of(const struct joining *joining, const struct function *function)
{
	GArray *scopes = joining->same_names->scopes;
	uint32_t object = function->object_id;

	if (function->has_own_file)
		return (struct object_scope){ ~(g_str_hash(function->object->path) >> 1),
					      hash_text(function->object->name, 0) };
	for (uint32_t id = scopes->len; id <= object; id++) {
		uint32_t parent = parent_object(joining->profile, id);
		struct object_scope scope = {
			id, hash_text(profile_object(joining->profile, id)->name, 0)
		};

		if (parent != NO_ID)
			scope = g_array_index(scopes, struct object_scope, parent);
		g_array_append_val(scopes, scope);
	}
	return g_array_index(scopes, struct object_scope, object);
}

static bool is_clone(const struct function *function)
{
	return function->symbol && !function->inlined &&
	       function->symbol[symbol_stem_length(function->symbol)] &&
	       strcmp(function->symbol, function->name) != 0;
}

/* A name that a program gave with `asm` is not one that the compiler made of a declaration. */
static uint32_t declaration_of(const struct function *function)
{
	const char *name = function->debug_name;

	return name && !name[symbol_stem_length(name)] ? function->declaration : 0;
}

static struct candidate candidate_of(const struct joining *joining, struct function *function)
{
	const char *symbol = function->symbol;
	struct candidate candidate = { function, scope_of(joining, function).id,
				       hash_text(function->name, 0), true };

	if (!symbol)
		return candidate;
	if (function->object->kind == OBJECT_SCRIPT) {
		candidate.identity += function->declaration;
		return candidate;
	}
	if (symbol_is_rust(symbol)) {
		/* Hashes differ between copies, but the older scheme names all closures alike. */
		if (strstr(function->name, "{{closure}}"))
			candidate.identity +=
				function->declaration
					? function->declaration
					: XXH3_64bits(symbol, symbol_stem_length(symbol));
		return candidate;
	}
	if (g_str_has_prefix(symbol, "_Z") ||
	    !has_symbol_table(joining->profile, function->object_id)) {
		/* A constructor has several symbols, but one full name. */
		g_autofree char *full = function_full_name(joining->profile, function);

		candidate.identity = hash_text(full, 0);
	}
	candidate.unique = symbol_is_unique(symbol) ||
			   !has_symbol_table(joining->profile, function->object_id);
	return candidate;
}

/* The first function that had this key, which may be the candidate itself. */
static struct function *first_with(const struct joining *joining, const struct candidate *candidate,
				   enum lookup_kind kind, uint64_t hash, uint64_t detail)
{
	struct lookup_key key = { hash, detail, kind, kind >= ACROSS_RUNS ? 0 : candidate->scope };

	return joining->functions[*first_or(&joining->same_names->by_key, &key, sizeof key,
					    candidate->function->id)];
}

static struct symbol_unit unit_of(const struct joining *joining, const struct function *function)
{
	if (function->inlined || !has_symbol_table(joining->profile, function->object_id))
		return (struct symbol_unit){ 0 };

	struct binary *binary = profile_lock_binary(joining->profile, function->object_id);
	struct symbol_unit unit = binary_symbol_unit(binary, function->address);

	binary_unlock(binary);
	return unit;
}

static const char *file_of(const struct joining *joining, const struct function *function)
{
	const char *file = joining->files && function->id >= joining->first
				   ? joining->files[function->id - joining->first]
				   : NULL;

	return file ? file
		    : profile_first_line(joining->profile, function, SOURCE_DECLARATION).file;
}

static bool may_be_one(const struct function *a, const struct function *b)
{
	return a != b && (is_clone(a) || is_clone(b)) &&
	       (!declaration_of(a) || !declaration_of(b) || a->declaration == b->declaration);
}

/* A clone is in the same unit as its function; a global function has no unit. NULL if not found. */
static struct function *find_by_unit(const struct joining *joining,
				     const struct candidate *candidate)
{
	struct function *function = candidate->function;
	uint32_t unit = unit_of(joining, function).id;
	struct function *first = first_with(joining, candidate, BY_UNIT, candidate->identity, unit);

	if (may_be_one(function, first))
		return first;
	if (!unit || !is_clone(function))
		return NULL;
	first = first_with(joining, candidate, BY_UNIT, candidate->identity, 0);
	return !is_clone(first) && may_be_one(function, first) ? first : NULL;
}

/* Each unit has its own copy of a header's static function. */
static struct function *find_by_declaration(const struct joining *joining,
					    const struct candidate *candidate)
{
	struct function *function = candidate->function;
	struct function *first = first_with(joining, candidate, BY_DECLARATION, candidate->identity,
					    function->declaration);

	if (first == function || first->inlined || function->inlined)
		return first;

	const char *file = file_of(joining, function), *other = file_of(joining, first);

	if (!file || !*file)
		return function;
	if (file == other)
		return first;

	g_autofree char *ours = g_canonicalize_filename(file, "/");
	g_autofree char *theirs = other ? g_canonicalize_filename(other, "/") : NULL;

	if (g_strcmp0(ours, theirs) == 0)
		return first;
	return first_with(joining, candidate, BY_DECLARATION_AND_FILE,
			  hash_text(ours, candidate->identity), function->declaration);
}

/* The candidate's own function if it is the first. */
static struct function *find_original(const struct joining *joining,
				      const struct candidate *candidate)
{
	struct function *function = candidate->function;

	if (candidate->unique)
		return first_with(joining, candidate, BY_IDENTITY, candidate->identity, 0);

	struct function *in_unit = function->inlined ? NULL : find_by_unit(joining, candidate);

	return in_unit                    ? in_unit
	       : declaration_of(function) ? find_by_declaration(joining, candidate)
					  : function;
}

static uint32_t run_of(const struct profile *profile, const struct function *function)
{
	return profile->sources[profile->objects[function->object_id].source].run;
}

/* Two runs can have different builds of an object, or equal ones that nothing proves equal. */
static void join_across_runs(const struct joining *joining, const struct candidate *candidate)
{
	struct function *function = candidate->function;
	uint64_t hash = candidate->identity ^ scope_of(joining, function).name_hash;
	const char *unit = candidate->unique ? NULL : unit_of(joining, function).name;
	const struct function *first =
		first_with(joining, candidate, ACROSS_RUNS, hash, hash_text(unit, 0));

	if (run_of(joining->profile, first) != run_of(joining->profile, function))
		function->shown_as = first->shown_as;
}

static void append_parameters(const struct joining *joining, const struct function *function,
			      GString *out)
{
	g_autofree char *full = function_full_name(joining->profile, function);
	const char *name = g_strrstr(full, function->name);
	const char *rest = name ? name + strlen(function->name) : "";

	if (*rest == '(')
		g_string_append(out, rest);
}

static bool is_free(const struct joining *joining, const struct candidate *candidate,
		    const char *place)
{
	uint64_t hash = hash_text(place, hash_text(candidate->function->name, 0));

	return first_with(joining, candidate, ROW_BY_REMARK, hash, 0) == candidate->function;
}

/* Appends its unit, its line or its address: the first that no function of that name uses yet. */
static void append_place(const struct joining *joining, const struct candidate *candidate,
			 GString *out)
{
	const struct function *function = candidate->function;
	const char *unit = candidate->unique ? NULL : unit_of(joining, function).name;
	size_t length = out->len;

	if (unit) {
		g_string_append_printf(out, " (%s)", unit);
		if (is_free(joining, candidate, out->str))
			return;
	}
	g_string_append_printf(g_string_truncate(out, length), " (line %" PRIu32 ")",
			       function->declaration);
	if (function->declaration && function->declaration < DECLARATION_WITHOUT_LINE &&
	    is_free(joining, candidate, out->str))
		return;
	g_string_append_printf(g_string_truncate(out, length), " (0x%" PRIx64 ")",
			       function->inlined ? function->id : function->address);
}

static void tell_apart(const struct joining *joining, struct function *function, bool needs_place)
{
	struct candidate candidate = candidate_of(joining, function);
	g_autoptr(GString) text = g_string_new(NULL);

	append_parameters(joining, function, text);
	if (needs_place || !text->len)
		append_place(joining, &candidate, text);
	g_string_append(text, function_sharing_remark(function));
	set_remark(joining->same_names, function, text->str);
}

static bool is_told_apart(const struct function *function)
{
	return function->remark && !g_str_has_prefix(function->remark, SHARED_REMARK);
}

/* By as much of its path as differs from the other's, and from those that are told apart so far. */
static void tell_apart_by_folder(const struct joining *joining, struct function *function,
				 const struct function *other)
{
	struct candidate candidate = candidate_of(joining, function);
	g_autoptr(GString) text = g_string_new(NULL);
	const char *path = function->object->path, *tail = NULL;

	for (unsigned parts = 2; tail != path; parts++) {
		tail = path_tail(path, parts);
		g_string_printf(text, " (%s)", tail);
		if (strcmp(tail, path_tail(other->object->path, parts)) != 0 &&
		    is_free(joining, &candidate, text->str))
			break;
	}
	set_remark(joining->same_names, function, text->str);
}

/* Equal functions of two objects of one name are told apart by those objects, if at all. */
static void add_remarks(const struct joining *joining, const struct candidate *candidate,
			struct function *same_identity)
{
	struct function *function = candidate->function;
	struct function *same_name =
		first_with(joining, candidate, ROW_BY_NAME,
			   hash_text(function->name, scope_of(joining, function).name_hash), 0);

	if (same_identity != function) {
		tell_apart(joining, joining->functions[same_identity->shown_as], true);
		tell_apart(joining, function, true);
	} else if (function_goes_by_file(function) &&
		   strcmp(function->object->path, same_name->object->path) != 0) {
		tell_apart_by_folder(joining, function, same_name);
		if (!is_told_apart(same_name))
			tell_apart_by_folder(joining, same_name, function);
	} else if (same_name != function &&
		   candidate_of(joining, same_name).identity != candidate->identity) {
		tell_apart(joining, function, false);
	}
	if (is_told_apart(function) && !is_told_apart(same_name))
		tell_apart(joining, same_name, false);
}

static void join(const struct joining *joining, struct function *function)
{
	struct candidate candidate = candidate_of(joining, function);
	const struct function *original = find_original(joining, &candidate);

	if (original != function) {
		function->shown_as = original->shown_as;
		return;
	}

	struct function *same_identity =
		first_with(joining, &candidate, ROW_BY_IDENTITY, candidate.identity, 0);

	if (joining->profile->source_count > 1)
		join_across_runs(joining, &candidate);
	if (function->symbol && function->shown_as == function->id)
		add_remarks(joining, &candidate, same_identity);
}

static void register_function(const struct joining *joining, struct function *function,
			      uint64_t name_hash)
{
	if (function->shown_as != function->id || (!function->symbol && function->size))
		return;

	uint64_t key = name_hash ^ scope_of(joining, function).name_hash;
	uint32_t *entry = first_or(&joining->same_names->by_name, &key, sizeof key, function->id);
	uint32_t first = *entry;

	if (first == function->id)
		return;
	*entry = NO_ID;
	if (first != NO_ID)
		join(joining, joining->functions[first]);
	join(joining, function);
}

struct file_search {
	const struct joining *joining;
	const uint32_t *ids; /* by location */
	const struct location_run *run;
};

static void keep_file(void *context, size_t index, const struct source_frame *frames, size_t count)
{
	const struct file_search *search = context;
	const struct joining *joining = search->joining;

	if (count && frames[count - 1].file)
		joining->files[search->ids[search->run->indexes[index]] - joining->first] =
			frames[count - 1].file;
}

static void look_up_files(void *context, const struct location_run *run)
{
	struct file_search search = *(const struct file_search *)context;

	search.run = run;
	profile_find_source(search.joining->profile, run->object, run->offsets, run->count,
			    SOURCE_DECLARATION, run->jobs, keep_file, &search);
}

/* The new real functions that only their files can tell from another, as ids. */
static GArray *find_equally_declared(const struct joining *joining, uint32_t end,
				     const uint64_t *name_hashes)
{
	GArray *ids = g_array_new(false, false, sizeof(uint32_t));
	SCOPED(first_functions) seen = { 0 };

	first_functions_init(&seen, sizeof(uint64_t));
	for (uint32_t id = joining->first; id < end; id++) {
		const struct function *function = joining->functions[id];

		if (function->inlined || !function->declaration ||
		    !has_symbol_table(joining->profile, function->object_id) ||
		    symbol_is_unique(function->symbol))
			continue;

		uint64_t key = name_hashes[id - joining->first] + function->declaration +
			       ((uint64_t)function->object_id << 32);
		uint32_t *first = first_or(&seen, &key, sizeof key, id);

		if (*first == id)
			continue;
		if (*first != NO_ID)
			g_array_append_val(ids, *first);
		*first = NO_ID;
		g_array_append_val(ids, id);
	}
	return ids;
}

/* Asking for them one by one would search the debug information each time. */
static void find_files(struct joining *joining, uint32_t end, const uint64_t *name_hashes)
{
	g_autoptr(GArray) ids = find_equally_declared(joining, end, name_hashes);
	g_autofree struct location *starts = g_new0(struct location, ids->len);

	if (!ids->len)
		return;
	joining->files = big_new(const char *, end - joining->first);
	for (guint i = 0; i < ids->len; i++) {
		const struct function *function =
			joining->functions[g_array_index(ids, uint32_t, i)];

		starts[i] = (struct location){ .offset = function->start,
					       .object = function->object_id };
		joining->files[function->id - joining->first] = "";
	}

	g_autofree uint32_t *order = locations_order(starts, ids->len);

	for_each_location_run(starts, order, ids->len, joining->profile->options.jobs, NULL,
			      look_up_files,
			      &(struct file_search){ joining, (void *)ids->data, NULL });
}

void same_names_join(struct same_names *same_names, const struct profile *profile,
		     const struct names *names, uint32_t first, const uint64_t *name_hashes)
{
	struct joining joining = { same_names, profile, names->functions, first, NULL };
	g_autoptr(GArray) later = g_array_new(false, false, sizeof(uint32_t));

	if (names->inlines)
		find_files(&joining, names->function_count, name_hashes);

	/* A row is best named after the function itself, then a clone, then an inlined copy. */
	for (uint32_t id = first; id < names->function_count; id++) {
		struct function *function = names->functions[id];

		if (function->inlined || (!is_generated(function->object) && is_clone(function)))
			g_array_append_val(later, id);
		else
			register_function(&joining, function, name_hashes[id - first]);
	}
	for (guint i = 0; i < later->len; i++) {
		uint32_t id = g_array_index(later, uint32_t, i);

		register_function(&joining, names->functions[id], name_hashes[id - first]);
	}
	g_free(joining.files);
}
