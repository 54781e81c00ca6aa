#include "symbols/symbol_table.h"

#include "base/sort.h"
#include "symbols/elf/symbol_version.h"

#include <string.h>

/* Aliases are told apart by no more than this, however long a file makes their names. */
enum {
	COMPARED_NAME_LENGTH = 1024
};

/* The entries that have begun at a point of the sweep, as a heap with the best one on top. */
struct active_entries {
	const struct symbol_entry *entries;
	enum overlap_rule rule;
	uint32_t *ids;
	size_t count;
};

struct symbol_table *symbol_table_new(void)
{
	return g_new0(struct symbol_table, 1);
}

void symbol_table_free(struct symbol_table *table)
{
	g_clear_pointer(&table->names, g_string_chunk_free);
	g_clear_pointer(&table->units, g_ptr_array_unref);
	g_clear_pointer(&table->aliases, g_array_unref);
	g_free(table->entries);
	g_free(table->bounds);
	g_free(table->owners);
	g_free(table);
}

const char *symbol_table_keep(struct symbol_table *table, const char *name)
{
	if (!table->names)
		table->names = g_string_chunk_new(4096);
	return g_string_chunk_insert(table->names, name);
}

static size_t name_count(const struct symbol_table *table)
{
	return table->count + (table->units ? table->units->len : 0);
}

static const char **name_at(const struct symbol_table *table, size_t index)
{
	return index < table->count ? &table->entries[index].name
				    : (const char **)&table->units->pdata[index - table->count];
}

bool symbol_table_own_names(struct symbol_table *table, size_t limit)
{
	size_t size = 0;

	for (size_t i = 0; i < name_count(table) && size <= limit; i++)
		size += *name_at(table, i) ? strlen(*name_at(table, i)) + 1 : 0;
	if (size > limit)
		return false;

	GStringChunk *old = table->names;

	big_renew(table->entries, table->capacity = table->count);
	big_renew(table->bounds, table->bound_count);
	big_renew(table->owners, table->bound_count);
	table->names = g_string_chunk_new(size);
	for (size_t i = 0; i < name_count(table); i++)
		if (*name_at(table, i))
			*name_at(table, i) = symbol_table_keep(table, *name_at(table, i));
	g_clear_pointer(&old, g_string_chunk_free);
	return true;
}

void symbol_table_add(struct symbol_table *table, struct symbol_entry entry)
{
	if (entry.end <= entry.start)
		return;
	if (table->count == table->capacity) {
		table->capacity = MAX(16, 2 * table->capacity);
		big_renew(table->entries, table->capacity);
	}
	table->entries[table->count++] = entry;
}

void symbol_table_add_sized(struct symbol_table *table, uint64_t start, uint64_t size,
			    const char *name)
{
	symbol_table_add(
		table, (struct symbol_entry){ .start = start, .end = start + size, .name = name });
}

static size_t leading_underscores(const char *name)
{
	size_t count = 0;

	while (count < COMPARED_NAME_LENGTH && name[count] == '_')
		count++;
	return count;
}

/* Whether the name is there for old programs, or for 32-bit ones under an x86-64 kernel. */
static bool is_for_compatibility(const char *name)
{
	return symbol_version_of(name).obsolete || strncmp(name, "__ia32_", strlen("__ia32_")) == 0;
}

/* glibc exports each math function again under the names of the _FloatN types, as in tanhf32x. */
static bool is_float_n_alias(const char *name)
{
	static const char *const types[] = { "f32", "f64", "f128" };

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_strstr_len(name, COMPARED_NAME_LENGTH, types[i]))
			return true;
	return false;
}

static size_t compared_length(const char *name)
{
	size_t unversioned = symbol_version_of(name).name_length;

	return unversioned ? unversioned : strnlen(name, COMPARED_NAME_LENGTH);
}

/*
 * Positive if `a` is better. Unlike perf, this puts underscores before the binding: C libraries
 * make the name that programs call a weak alias of an internal one.
 */
static int compare_aliases(const struct symbol_entry *a, const struct symbol_entry *b)
{
	int order = COMPARE(a->rank, b->rank);

	if (!order)
		order = COMPARE(is_for_compatibility(b->name), is_for_compatibility(a->name));
	if (!order)
		order = COMPARE(leading_underscores(b->name), leading_underscores(a->name));
	if (!order)
		order = COMPARE(a->binding, b->binding);
	if (!order && a->binding == BINDING_WEAK)
		order = COMPARE(is_float_n_alias(b->name), is_float_n_alias(a->name));
	if (!order)
		order = COMPARE(compared_length(a->name), compared_length(b->name));
	return order ? order : strncmp(b->name, a->name, COMPARED_NAME_LENGTH);
}

static bool is_better(const struct active_entries *active, uint32_t a_id, uint32_t b_id)
{
	const struct symbol_entry *a = &active->entries[a_id], *b = &active->entries[b_id];

	if (active->rule == OVERLAP_LAST_ADDED)
		return a_id > b_id;
	if (a->open_ended != b->open_ended)
		return b->open_ended;
	if (a->start != b->start)
		return a->start > b->start;
	return compare_aliases(a, b) > 0;
}

static void active_add(struct active_entries *active, uint32_t id)
{
	uint32_t *ids = active->ids;
	size_t at = active->count++;

	for (; at > 0 && is_better(active, id, ids[(at - 1) / 2]); at = (at - 1) / 2)
		ids[at] = ids[(at - 1) / 2];
	ids[at] = id;
}

static void active_drop_best(struct active_entries *active)
{
	uint32_t *ids = active->ids, last = ids[--active->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < active->count; at = child) {
		if (child + 1 < active->count && is_better(active, ids[child + 1], ids[child]))
			child++;
		if (!is_better(active, ids[child], last))
			break;
		ids[at] = ids[child];
	}
	ids[at] = last;
}

static uint64_t best_end(const struct active_entries *active)
{
	return active->count ? active->entries[active->ids[0]].end : UINT64_MAX;
}

static uint32_t *order_by_start(const struct symbol_table *table)
{
	g_autofree uint64_t *starts = big_new(uint64_t, table->count);

	for (size_t i = 0; i < table->count; i++)
		starts[i] = table->entries[i].start;
	return sort_order(starts, table->count);
}

static void close_open_ends(struct symbol_table *table, const uint32_t *order)
{
	uint64_t start = UINT64_MAX, next_start = UINT64_MAX;

	for (size_t i = table->count; i-- > 0;) {
		struct symbol_entry *entry = &table->entries[order[i]];

		if (entry->start < start) {
			next_start = start;
			start = entry->start;
		}
		if (entry->open_ended)
			entry->end = MIN(entry->end, next_start);
	}
}

static void note_aliases(struct symbol_table *table, const uint32_t *ids, size_t count)
{
	if (!table->aliases)
		table->aliases = g_array_new(false, false, sizeof *ids);
	g_array_append_vals(table->aliases, ids, (guint)count);
	for (size_t i = 0; i < count; i++)
		table->entries[ids[i]].has_aliases = true;
}

void symbol_table_seal(struct symbol_table *table, enum overlap_rule rule)
{
	g_autofree uint32_t *order = order_by_start(table);
	g_autofree uint32_t *heap = g_new(uint32_t, table->count);
	struct active_entries active = { table->entries, rule, heap, 0 };

	close_open_ends(table, order);
	table->bounds = big_new(uint64_t, 2 * table->count);
	table->owners = big_new(uint32_t, 2 * table->count);
	for (size_t next = 0; next < table->count || active.count > 0;) {
		uint64_t at = best_end(&active);

		if (next < table->count)
			at = MIN(at, table->entries[order[next]].start);
		while (active.count > 0 && best_end(&active) <= at)
			active_drop_best(&active);

		size_t first = next;

		while (next < table->count && table->entries[order[next]].start == at)
			active_add(&active, order[next++]);
		if (next - first > 1 && table->units)
			note_aliases(table, order + first, next - first);
		table->bounds[table->bound_count] = at;
		table->owners[table->bound_count++] = active.count ? heap[0] : NO_ID;
	}
}

const struct symbol_entry *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t passed = table ? count_at_most(table->bounds, table->bound_count, address) : 0;

	if (!passed || table->owners[passed - 1] == NO_ID)
		return NULL;
	return &table->entries[table->owners[passed - 1]];
}

const uint32_t *symbol_table_aliases(const struct symbol_table *table,
				     const struct symbol_entry *entry, size_t *count)
{
	const uint32_t *ids = (const uint32_t *)table->aliases->data;
	size_t low = 0, total = table->aliases->len;

	for (size_t high = total; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table->entries[ids[middle]].start < entry->start)
			low = middle + 1;
		else
			high = middle;
	}
	for (*count = 0;
	     low + *count < total && table->entries[ids[low + *count]].start == entry->start;)
		++*count;
	return ids + low;
}
