#include "model/paths.h"

#include "base/memory.h"
#include "model/object_names.h"

#include <stdlib.h>

static void path_entry_free(void *pointer)
{
	struct path_entry *entry = pointer;

	g_array_unref(entry->objects);
	g_array_unref(entry->ids);
	g_free(entry);
}

void path_table_init(struct path_table *table, GPtrArray *objects)
{
	*table = (struct path_table){
		.objects = objects,
		.entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, path_entry_free),
		.changed = g_ptr_array_new(),
	};
}

static void copy_entry(void *name, void *original, void *entries)
{
	const struct path_entry *entry = original;
	struct path_entry copy = { .objects = g_array_copy(entry->objects),
				   .ids = g_array_copy(entry->ids) };

	g_hash_table_insert(entries, g_strdup(name), g_memdup2(&copy, sizeof copy));
}

void path_table_init_copy(struct path_table *copy, const struct path_table *table,
			  GPtrArray *objects)
{
	path_table_init(copy, objects);
	g_hash_table_foreach(table->entries, copy_entry, copy->entries);
}

void path_table_fini(struct path_table *table)
{
	g_hash_table_unref(table->entries);
	g_ptr_array_unref(table->changed);
}

static struct path_entry *change_entry(struct path_table *table, const char *name)
{
	struct path_entry *entry = g_hash_table_lookup(table->entries, name);

	if (!entry) {
		entry = g_new0(struct path_entry, 1);
		entry->objects = g_array_new(false, false, sizeof(uint32_t));
		entry->ids = g_array_new(false, false, sizeof(struct build_id));
		g_hash_table_insert(table->entries, g_strdup(name), entry);
	}
	if (!entry->changed)
		g_ptr_array_add(table->changed, entry);
	entry->changed = true;
	return entry;
}

static struct object *object_at(const struct path_table *table, const struct path_entry *entry,
				guint index)
{
	return table->objects->pdata[g_array_index(entry->objects, uint32_t, index)];
}

/* Each virtual machine has a kernel and modules of its own. */
static char *name_in_machine(const char *name, bool guest, uint32_t pid)
{
	return guest ? g_strdup_printf("%u %s", pid, name) : g_strdup(name);
}

/* NULL where the table cannot be about this object. The caller frees it. */
static char *name_in_table(const struct recording *recording, const struct object *object)
{
	const char *arch = recording->arch;

	switch (object->kind) {
	case OBJECT_KERNEL:
	case OBJECT_MODULE:
		return name_in_machine(object->name, object->guest, object->pid);
	case OBJECT_VDSO:
		return g_strdup(object_is_low_vdso(object) && arch && strstr(arch, "64")
					? "[vdso32]"
					: object->path);
	case OBJECT_FILE:
	case OBJECT_JITDUMP:
		return g_strdup(object->path);
	default:
		return NULL;
	}
}

void path_table_add(struct path_table *table, const struct recording *recording,
		    struct object *object)
{
	g_autofree char *name = name_in_table(recording, object);
	struct path_entry *entry = name ? change_entry(table, name) : NULL;
	guint count = entry ? entry->objects->len : 0;

	if (!entry || (count && object_at(table, entry, count - 1)->id >= object->id))
		return;
	g_array_append_val(entry->objects, object->id);

	const struct object *first = object_at(table, entry, 0);

	object->shares_path = first->shares_path;
	if (count && !first->shares_path &&
	    (object->kind == OBJECT_JITDUMP ||
	     (first->inode && object->inode && first->device != object->device)))
		for (guint i = 0; i <= count; i++)
			object_at(table, entry, i)->shares_path = true;
}

const struct path_entry *path_table_find(const struct path_table *table,
					 const struct object *object)
{
	return g_hash_table_lookup(table->entries, object->path);
}

static unsigned mode_of(const struct build_id_entry *entry)
{
	return entry->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Kernel entries are matched by name, since perf lists whichever path it found for them. */
static char *listed_name(const struct build_id_entry *entry)
{
	unsigned mode = mode_of(entry);
	bool guest = mode == PERF_RECORD_MISC_GUEST_KERNEL;

	if (mode != PERF_RECORD_MISC_KERNEL && !guest)
		return g_strdup(entry->path);
	if (strstr(entry->path, "kernel.kallsyms") || strstr(base_name(entry->path), "vmlinux"))
		return name_in_machine(guest ? GUEST_KERNEL_NAME : KERNEL_NAME, guest,
				       entry->machine_pid);

	g_autofree char *module = module_name(entry->path);

	return name_in_machine(module, guest, entry->machine_pid);
}

/* perf sorts the table from 6.10 on. A backport shows by the kernel not being listed first. */
static bool is_table_sorted(const struct recording *recording)
{
	const struct build_id_entry *entries = (const void *)recording->build_ids->data;
	struct cursor feature = recording_feature(recording, FEATURE_VERSION);
	g_autofree char *version = bytes_to_string(feature_read_string(&feature));

	for (guint i = 1;
	     mode_of(&entries[0]) == PERF_RECORD_MISC_USER && i < recording->build_ids->len; i++)
		if (mode_of(&entries[i]) == PERF_RECORD_MISC_KERNEL)
			return true;
	return strverscmp(version, "6.10") >= 0;
}

static void read_new_ids(struct path_table *table, const struct recording *recording)
{
	if (!table->ids_read && recording->build_ids->len)
		table->sorted = is_table_sorted(recording);
	for (; table->ids_read < recording->build_ids->len; table->ids_read++) {
		const struct build_id_entry *listed = &g_array_index(
			recording->build_ids, struct build_id_entry, table->ids_read);
		g_autofree char *name = listed_name(listed);

		g_array_append_val(change_entry(table, name)->ids, listed->id);
	}
}

static bool is_same_id(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

static bool all_agree(const GArray *ids)
{
	const struct build_id *each = (const void *)ids->data;

	for (guint i = 1; i < ids->len; i++)
		if (!is_same_id(&each[0], &each[i]))
			return false;
	return true;
}

static int compare_as_perf(const void *first, const void *second)
{
	const struct object *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->device != b->device)
		return COMPARE(b->device, a->device);
	return a->inode != b->inode ? COMPARE(b->inode, a->inode)
				    : COMPARE(b->inode_generation, a->inode_generation);
}

static bool needs_table_id(const struct path_table *table, const struct object *object)
{
	return !object->build_id.size || (object->id_by_path && object->id >= table->first_object);
}

/* In the table's order. perf knows a deleted file under another path. */
static GPtrArray *list_candidates(const struct path_table *table, const struct path_entry *entry)
{
	GPtrArray *candidates = g_ptr_array_new();

	for (guint i = 0; i < entry->objects->len; i++) {
		struct object *object = object_at(table, entry, i);

		if (needs_table_id(table, object) && !object->deleted)
			g_ptr_array_add(candidates, object);
	}
	if (table->sorted)
		g_ptr_array_sort(candidates, compare_as_perf);
	return candidates;
}

/* Whether perf read this ID from a newer file that had replaced the candidate's. */
static bool was_replaced(const GPtrArray *candidates, const GArray *ids, guint index)
{
	const struct object *object = candidates->pdata[index];
	const struct build_id *each = (const void *)ids->data;

	for (guint i = candidates->len; i-- > 0;) {
		const struct object *other = candidates->pdata[i];

		if (other->id > object->id && other->device == object->device &&
		    (ids->len != candidates->len || is_same_id(&each[i], &each[index])))
			return true;
	}
	return false;
}

/* perf lists each file that had samples. With fewer IDs than files, their order tells nothing. */
static struct build_id id_of(const GPtrArray *candidates, const GArray *ids, guint index)
{
	const struct object *object = candidates->pdata[index];
	bool is_file = object->kind == OBJECT_FILE;

	if (is_file && was_replaced(candidates, ids, index))
		return (struct build_id){ 0 };
	if (is_file && ids->len == candidates->len)
		return g_array_index(ids, struct build_id, index);
	return all_agree(ids) && !object->shares_path ? g_array_index(ids, struct build_id, 0)
						      : (struct build_id){ 0 };
}

/* Returns true if the object had a different ID before. */
static bool set_id(struct object *object, struct build_id id)
{
	/* An extract zeroes the entry of another file, to keep the order of the rest. */
	if (is_same_id(&id, &(struct build_id){ 0 }))
		id.size = 0;

	bool revoked = object->build_id.size && !is_same_id(&object->build_id, &id);

	object->build_id = id;
	object->id_by_path = id.size;
	return revoked;
}

static bool assign_entry(const struct path_table *table, const struct path_entry *entry)
{
	g_autoptr(GPtrArray) candidates = list_candidates(table, entry);
	bool revoked = false;

	for (guint i = 0; i < entry->objects->len; i++) {
		struct object *object = object_at(table, entry, i);

		if (object->deleted && needs_table_id(table, object))
			revoked |= set_id(object, (struct build_id){ 0 });
	}
	for (guint i = 0; i < candidates->len; i++)
		revoked |= set_id(candidates->pdata[i], id_of(candidates, entry->ids, i));
	return revoked;
}

bool path_table_assign_ids(struct path_table *table, const struct recording *recording)
{
	bool revoked = false;

	read_new_ids(table, recording);
	for (guint i = 0; i < table->changed->len; i++) {
		struct path_entry *entry = table->changed->pdata[i];

		if (entry->ids->len)
			revoked |= assign_entry(table, entry);
		entry->changed = false;
	}
	g_ptr_array_set_size(table->changed, 0);
	return revoked;
}

void path_table_continue(struct path_table *table)
{
	GHashTableIter each;

	g_hash_table_iter_init(&each, table->entries);
	for (void *entry; g_hash_table_iter_next(&each, NULL, &entry);)
		g_array_set_size(((struct path_entry *)entry)->ids, 0);
	table->ids_read = 0;
	table->first_object = table->objects->len;
}
