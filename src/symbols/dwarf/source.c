#include "symbols/dwarf/source.h"

#include "base/parallel.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/die_names.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/go/functions.h"

#include <dwarf.h>

enum {
	/* Another thread needs its own libdw handle, which has to find the units anew. */
	UNITS_PER_THREAD = 16,
	ADDRESSES_PER_THREAD = 1 << 15,

	/* A handle keeps every line table that it has read, and each can take megabytes. */
	LINE_TABLES_PER_READER = 16,
};

/* A unit that holds some of the addresses: those from `first` on in the search's arrays. */
struct unit {
	Dwarf_Off die_offset;
	size_t first, count;
};

struct source_worker {
	struct debug_reader *reader;
	GHashTable *paths; /* libdw's name of a source file to the interned, absolute one */
	GArray *frames;    /* struct source_frame */
	unsigned line_table_count;
};

struct source_search {
	struct binary *binary;
	const struct source_query *query;
	enum dwarf_part parts;
	GArray *units;
	uint64_t *addresses;    /* by unit, and rising in each */
	size_t *offset_indexes; /* of the query, for each address */
	struct source_worker *workers;
	pthread_mutex_t report_lock;
};

/*
 * A reader remembers the units and line tables that it parsed. One line at a time is asked for
 * often, and so are the inlined frames of a binary that serves many imports.
 */
static bool keeps_reader(const struct source_search *search)
{
	return search->parts & DWARF_LINES ? search->query->count == 1
					   : search->binary->store->shared != NULL;
}

static struct debug_reader *swap_spare_reader(struct binary *binary, struct debug_reader *reader)
{
	pthread_mutex_lock(&binary->lock);

	struct debug_reader *spare = binary->debug_info->spare;

	binary->debug_info->spare = reader;
	binary_unlock(binary);
	return spare;
}

static bool worker_start(struct source_worker *worker, const struct source_search *search,
			 unsigned jobs)
{
	if (worker->reader)
		return true;
	if (keeps_reader(search))
		worker->reader = swap_spare_reader(search->binary, NULL);
	if (worker->reader && worker->reader->parts != search->parts)
		g_clear_pointer(&worker->reader, debug_reader_free);
	if (!worker->reader)
		worker->reader = debug_reader_new(search->binary, search->parts, jobs);
	if (!worker->reader)
		return false;
	worker->paths = g_hash_table_new(NULL, NULL);
	worker->frames = g_array_new(false, false, sizeof(struct source_frame));
	return true;
}

static void worker_fini(struct source_worker *worker, const struct source_search *search)
{
	if (!worker->reader)
		return;
	if (keeps_reader(search))
		worker->reader = swap_spare_reader(search->binary, worker->reader);
	g_clear_pointer(&worker->reader, debug_reader_free);
	g_hash_table_unref(worker->paths);
	g_array_unref(worker->frames);
}

/* Fills the search's arrays with the offsets that have an address, and tells how many do. */
static size_t list_addresses(struct source_search *search)
{
	const struct source_query *query = search->query;
	size_t count = 0;

	for (size_t i = 0; i < query->count; i++) {
		const struct segment *segment =
			layout_find_offset(search->binary->layout, query->offsets[i]);

		if (!segment)
			continue;
		search->addresses[count] = query->offsets[i] - segment->offset + segment->address;
		search->offset_indexes[count] = i;
		count += !count || search->addresses[count] >= search->addresses[count - 1];
	}
	return count;
}

static void assign_to_units(struct source_search *search, Dwarf *dwarf,
			    const struct address_owners *owned)
{
	size_t assigned = 0;
	Dwarf_CU *at = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (assigned < owned->count &&
	       dwarf_get_units(dwarf, at, &at, NULL, &type, &die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;

		struct unit unit = { dwarf_dieoffset(&die), assigned,
				     owners_assign(owned, &die, NO_ID, search->units->len) };

		if (unit.count)
			g_array_append_val(search->units, unit);
		assigned += unit.count;
	}
}

static struct address_owners owners_new(const struct source_search *search, size_t first,
					size_t count)
{
	uint32_t *owners = memset(big_new(uint32_t, count), 0xff, count * sizeof *owners);

	return (struct address_owners){ search->addresses + first, owners, count,
					search->binary->debug_info->lowest_code };
}

static void address_owners_fini(struct address_owners *owned)
{
	g_free(owned->owners);
}

static void group_by_unit(struct source_search *search, Dwarf *dwarf)
{
	SCOPED(address_owners) owned = owners_new(search, 0, list_addresses(search));

	assign_to_units(search, dwarf, &owned);

	g_autofree uint64_t *addresses = search->addresses;
	g_autofree size_t *offset_indexes = search->offset_indexes;
	g_autofree size_t *filled = g_new0(size_t, search->units->len + 1);

	search->addresses = big_new(uint64_t, owned.count);
	search->offset_indexes = big_new(size_t, owned.count);
	for (size_t i = 0; i < owned.count; i++) {
		uint32_t unit = owned.owners[i];

		if (unit == NO_ID)
			continue;

		size_t to = g_array_index(search->units, struct unit, unit).first + filled[unit]++;

		search->addresses[to] = addresses[i];
		search->offset_indexes[to] = offset_indexes[i];
	}
}

static const char *absolute_path(struct source_worker *worker, Dwarf_Die *unit, const char *name)
{
	const char *path = name ? g_hash_table_lookup(worker->paths, name) : NULL;

	if (path || !name)
		return path;

	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	/* libdw has already put the directory before some names, which shows if it is relative. */
	g_autofree char *joined = directory && name[0] != '/' && !g_str_has_prefix(name, directory)
					  ? g_build_filename(directory, name, NULL)
					  : g_strdup(name);

	path = binary_intern(worker->reader->binary, joined);
	g_hash_table_insert(worker->paths, (char *)name, (char *)path);
	return path;
}

static struct source_frame line_at(struct source_worker *worker, Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;

	if (dwarf_lineno(row, &line) != 0 || !line)
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = absolute_path(worker, unit, dwarf_linesrc(row, NULL, NULL)),
		.line = (uint32_t)line,
	};
}

static struct source_frame call_site(struct source_worker *worker, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = absolute_path(worker, unit, dwarf_filesrc(files, file, NULL, NULL)),
		.line = (uint32_t)line,
	};
}

/* `lines` is the unit that has the line table, or NULL if lines are not wanted. */
static void collect_frames(struct source_worker *worker, Dwarf_Die *lines, GArray *scopes,
			   uint32_t innermost, uint64_t address)
{
	struct source_frame place = { 0 };

	g_array_set_size(worker->frames, 0);
	if (lines)
		place = line_at(worker, lines, address);
	if (innermost == NO_ID && place.file)
		g_array_append_val(worker->frames, place);
	for (uint32_t id = innermost; id != NO_ID;) {
		struct die_scope *scope = &g_array_index(scopes, struct die_scope, id);

		if (!scope->is_named) {
			struct source_frame named =
				die_names_find(worker->reader->names, &scope->die);

			scope->name = named.name;
			scope->declaration = named.declaration;
			scope->is_named = true;
		}
		place.name = scope->name;
		place.declaration = scope->declaration;
		g_array_append_val(worker->frames, place);
		id = scope->parent;
		if (lines && id != NO_ID)
			place = call_site(worker, lines, &scope->die);
	}
}

/* False where no file is declared, as for GCC's lambdas. */
static bool collect_declaration(struct source_worker *worker, Dwarf_Die *unit, GArray *scopes,
				uint32_t scope)
{
	g_autofree char *file =
		scope == NO_ID ? NULL
			       : debug_reader_declaration_file(
					 worker->reader,
					 &g_array_index(scopes, struct die_scope, scope).die, unit);
	struct source_frame frame = { .file = file ? binary_intern(worker->reader->binary, file)
						   : NULL };

	g_array_append_vals(g_array_set_size(worker->frames, 0), &frame, file != NULL);
	return file;
}

/* Gives the same frames for `count` of the search's addresses. */
static void report(struct source_search *search, size_t first, size_t count, const GArray *frames)
{
	if (!frames->len)
		return;
	pthread_mutex_lock(&search->report_lock);
	for (size_t i = first; i < first + count; i++)
		search->query->found(search->query->context, search->offset_indexes[i],
				     &g_array_index(frames, struct source_frame, 0), frames->len);
	pthread_mutex_unlock(&search->report_lock);
}

static void search_unit(void *context, size_t item, unsigned worker_index)
{
	struct source_search *search = context;
	struct source_worker *worker = &search->workers[worker_index];
	const struct unit *unit = &g_array_index(search->units, struct unit, item);
	enum source_detail detail = search->query->detail;
	Dwarf_Die die, root;
	bool read_lines = false;

	if (worker->line_table_count == LINE_TABLES_PER_READER) {
		worker_fini(worker, search);
		worker->line_table_count = 0;
	}
	if (parallel_cancelled() || !worker_start(worker, search, 1) ||
	    !dwarf_offdie(worker->reader->main->dwarf, unit->die_offset, &die))
		return;

	/* Without its .dwo file a skeleton has no functions, but still its lines. */
	if (!debug_reader_unit_root(worker->reader, &die, &root))
		root = die;

	SCOPED(address_owners) owned = owners_new(search, unit->first, unit->count);
	g_autoptr(GArray) scopes = scopes_find(&root, &owned, detail != SOURCE_DECLARATION);

	for (size_t i = 0, end = 1; i < owned.count; i = end++) {
		while (detail == SOURCE_INLINES && end < owned.count &&
		       owned.owners[end] == owned.owners[i])
			end++;
		if (detail != SOURCE_DECLARATION ||
		    !collect_declaration(worker, &die, scopes, owned.owners[i])) {
			read_lines = search->parts & DWARF_LINES;
			collect_frames(worker, read_lines ? &die : NULL, scopes, owned.owners[i],
				       owned.addresses[i]);
		}
		report(search, unit->first + i, end - i, worker->frames);
	}
	worker->line_table_count += read_lines;
}

static void search_go_tables(struct source_search *search, const struct go_module *module)
{
	OWNED(go_reader) *reader = go_reader_new(module, search->query->detail);
	size_t count = list_addresses(search);

	for (size_t i = 0; i < count && !parallel_cancelled(); i++)
		report(search, i, 1, go_reader_frames(reader, search->addresses[i]));
}

void source_find(struct binary *binary, const struct source_query *query)
{
	struct source_search search = {
		.binary = binary,
		.query = query,
		.parts = query->detail == SOURCE_INLINES ? DWARF_INFO : DWARF_INFO | DWARF_LINES,
		.units = g_array_new(false, false, sizeof(struct unit)),
		.addresses = big_new(uint64_t, query->count),
		.offset_indexes = big_new(size_t, query->count),
		.workers = g_new0(struct source_worker, query->jobs),
		.report_lock = PTHREAD_MUTEX_INITIALIZER,
	};

	if (binary->debug_info->go)
		search_go_tables(&search, binary->debug_info->go);
	else if (query->count && worker_start(&search.workers[0], &search, query->jobs))
		group_by_unit(&search, search.workers[0].reader->main->dwarf);
	parallel_for(MIN(query->jobs, 1 + search.units->len / UNITS_PER_THREAD +
					      query->count / ADDRESSES_PER_THREAD),
		     search.units->len, search_unit, &search);
	for (unsigned i = 0; i < query->jobs; i++)
		worker_fini(&search.workers[i], &search);
	g_free(search.workers);
	g_free(search.offset_indexes);
	g_free(search.addresses);
	g_array_unref(search.units);
}
