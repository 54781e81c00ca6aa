#include "model/objects.h"

#include "model/files.h"
#include "model/object_names.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

struct identity {
	const char *path; /* interned */
	uint64_t device, inode;
	uint32_t variant; /* a memory object's space, a guest's pid, whether a vDSO is 32-bit */
	struct build_id build_id;
	uint8_t kind;
	bool guest;
};

/* What is kept beside each object. */
struct object_links {
	GArray *mappers;  /* struct mapper */
	uint32_t same_as; /* itself, unless it was joined to another */
};

static struct object_links *links_of(const struct object_table *table, uint32_t id)
{
	return &g_array_index(table->links, struct object_links, id);
}

static void object_links_fini(void *links)
{
	g_array_unref(((struct object_links *)links)->mappers);
}

static struct object *add_object(struct object_table *table, struct object object)
{
	struct object_links links = { g_array_new(false, false, sizeof(struct mapper)),
				      table->objects->len };

	object.id = table->objects->len;
	g_ptr_array_add(table->objects, g_memdup2(&object, sizeof object));
	g_array_append_val(table->links, links);
	return table->objects->pdata[object.id];
}

void object_table_init(struct object_table *table, const struct recording *recording,
		       GPtrArray *objects)
{
	struct object unknown = { .path = "[unknown]", .name = "[unknown]" };

	*table = (struct object_table){
		.recording = recording,
		.objects = objects,
		.strings = g_string_chunk_new(16384),
		.newest = g_array_new(false, true, sizeof(uint32_t)),
		.links = g_array_new(false, false, sizeof(struct object_links)),
	};
	index_init(&table->identities, sizeof(struct identity));
	g_array_set_clear_func(table->links, object_links_fini);
	path_table_init(&table->paths, objects);
	add_object(table, unknown);
}

void object_table_init_copy(struct object_table *copy, const struct object_table *table,
			    GPtrArray *objects)
{
	*copy = (struct object_table){ .objects = objects, .links = g_array_copy(table->links) };
	g_array_set_clear_func(copy->links, object_links_fini);
	path_table_init_copy(&copy->paths, &table->paths, objects);
	for (uint32_t id = 0; id < table->objects->len; id++) {
		g_ptr_array_add(objects,
				g_memdup2(table->objects->pdata[id], sizeof(struct object)));
		links_of(copy, id)->mappers = g_array_copy(links_of(table, id)->mappers);
	}
}

void object_table_fini(struct object_table *table)
{
	g_clear_pointer(&table->strings, g_string_chunk_free);
	index_fini(&table->identities);
	g_clear_pointer(&table->newest, g_array_unref);
	g_array_unref(table->links);
	path_table_fini(&table->paths);
}

static bool has_any_prefix(const char *path, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (strncmp(path, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

/* Where a JIT puts its code, as opposed to the kernel's special pages such as [vsyscall]. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"/SYSV",  "[heap]",    "[stack",
						"[anon:", "/memfd:",   NULL };

	return !*path || has_any_prefix(path, prefixes);
}

/* simpleperf names these files, but their symbols have run-time addresses. */
static bool is_android_jit_cache(const char *path)
{
	return strstr(path, "_jit_app_cache") || strstr(path, "_jit_zygote_cache") ||
	       g_str_has_prefix(base_name(path), "TemporaryFile");
}

enum object_kind object_kind_of_mapping(const struct recording *recording,
					const struct mmap_record *map, bool in_kernel)
{
	static const char *const kernel_prefixes[] = { "[kernel.", "[guest.kernel.", NULL };
	const char *path = map->path;

	if (in_kernel)
		return has_any_prefix(path, kernel_prefixes) ? OBJECT_KERNEL : OBJECT_MODULE;
	if (g_str_has_prefix(path, "[vdso"))
		return OBJECT_VDSO;
	if (recording->quirks.named_jit_caches && is_android_jit_cache(path))
		return OBJECT_MEMORY;
	/* With a build ID, even anonymous memory holds a library. */
	if (map->build_id.size)
		return OBJECT_FILE;
	if (is_anonymous(path) || path[0] == '[' || (map->flags & MAP_HUGETLB))
		return OBJECT_MEMORY;
	if (g_str_has_prefix(base_name(path), "jit-") && g_str_has_suffix(path, ".dump"))
		return OBJECT_JITDUMP;
	return OBJECT_FILE;
}

static char *object_name(const struct object *object)
{
	switch (object->kind) {
	case OBJECT_KERNEL:
		return g_strdup(object->guest ? GUEST_KERNEL_NAME : KERNEL_NAME);
	case OBJECT_MODULE:
		return module_name(object->path);
	case OBJECT_MEMORY:
		if (object_is_generated_code(object))
			return g_strdup_printf("[JIT] tid %d", (int)object->pid);
		if (is_android_jit_cache(object->path))
			return g_strdup("[JIT cache]");
		return g_strdup(strcmp(object->path, "//anon") == 0 ? "[anon]" : object->path);
	default:
		return g_strdup(base_name(object->path));
	}
}

static struct identity identify(const struct object *object)
{
	struct identity identity;
	bool memory = object->kind == OBJECT_MEMORY;

	memset(&identity, 0, sizeof identity);
	/* All of a process's generated code is one object, because one perf map names it. */
	identity.path = object_is_generated_code(object) ? NULL : object->path;
	if (!memory && !object->build_id.size) {
		identity.device = object->device;
		identity.inode = object->inode;
	}
	identity.variant = memory          ? object->space
			   : object->guest ? object->pid
					   : object_is_low_vdso(object);
	/* An APK holds several libraries, which only their offsets tell apart. */
	if (g_str_has_suffix(object->path, ".apk"))
		identity.variant = (uint32_t)object->pgoff;
	identity.build_id = object->build_id;
	identity.kind = (uint8_t)object->kind;
	identity.guest = object->guest;
	return identity;
}

/* Mappings read from /proc have no generation, and fit any. */
static bool is_same_generation(const struct object *known, const struct object *seen)
{
	return known->kind == OBJECT_MEMORY || !known->inode_generation ||
	       !seen->inode_generation || known->inode_generation == seen->inode_generation;
}

static void merge_object(struct object_table *table, struct object *known,
			 const struct object *seen)
{
	if (!known->inode_generation)
		known->inode_generation = seen->inode_generation;
	if (seen->executable && !known->executable) {
		known->executable = true;
		known->start = seen->start;
		known->length = seen->length;
		known->pgoff = seen->pgoff;
	}
	if (seen->deleted && !known->deleted) {
		known->deleted = true;
		path_table_add(&table->paths, table->recording, known);
	}
}

static uint32_t intern(struct object_table *table, struct object seen)
{
	seen.path = g_string_chunk_insert_const(table->strings, seen.path);

	struct identity identity = identify(&seen);
	uint32_t index = index_intern(&table->identities, &identity, sizeof identity);

	g_array_set_size(table->newest, table->identities.count);

	uint32_t *id = &g_array_index(table->newest, uint32_t, index);
	struct object *known = table->objects->pdata[*id];

	if (*id != UNKNOWN_OBJECT && is_same_generation(known, &seen)) {
		merge_object(table, known, &seen);
	} else {
		g_autofree char *name = object_name(&seen);

		seen.name = g_string_chunk_insert_const(table->strings, name);
		known = add_object(table, seen);
		*id = known->id;
		path_table_add(&table->paths, table->recording, known);
	}
	return links_of(table, *id)->same_as;
}

static uint32_t intern_mapped(struct object_table *table, const struct mmap_record *map,
			      struct object seen)
{
	static const char deleted_suffix[] = " (deleted)";
	g_autofree char *live_path = NULL;

	if (g_str_has_suffix(map->path, deleted_suffix))
		live_path = g_strndup(map->path, strlen(map->path) - strlen(deleted_suffix));
	seen.path = live_path ? live_path : map->path;
	seen.deleted = live_path != NULL;
	/* The inode generation of injected files is always 1, and means nothing. */
	seen.injected =
		map->inode_generation <= 1 && g_str_has_prefix(base_name(seen.path), "jitted-");
	seen.device = makedev(map->major, map->minor);
	seen.inode = map->inode;
	seen.inode_generation = seen.injected ? 0 : map->inode_generation;
	seen.pid = map->pid;
	seen.start = map->start;
	seen.length = map->length;
	seen.pgoff = map->pgoff;
	return intern(table, seen);
}

/* Some releases of perf give every module the ID of the first. */
static bool repeats_first_module_id(struct object_table *table, const struct mmap_record *map)
{
	if (!table->first_module_id.size) {
		table->first_module_id = map->build_id;
		table->first_module = g_string_chunk_insert_const(table->strings, map->path);
	}
	return strcmp(table->first_module, map->path) != 0 &&
	       !memcmp(&table->first_module_id, &map->build_id, sizeof map->build_id);
}

uint32_t object_table_intern_mapped(struct object_table *table, const struct mmap_record *map,
				    enum object_kind kind, bool executable, bool guest)
{
	struct object seen = { .kind = kind, .executable = executable, .guest = guest };

	if (kind != OBJECT_MODULE || guest || !repeats_first_module_id(table, map))
		seen.build_id = map->build_id;
	return intern_mapped(table, map, seen);
}

uint32_t object_table_intern_in_process(struct object_table *table, const struct mmap_record *map,
					enum object_kind kind, uint32_t space,
					const struct mapping *mapping)
{
	uint32_t id = intern_mapped(table, map,
				    (struct object){ .kind = kind,
						     .build_id = map->build_id,
						     .executable = mapping->executable,
						     .space = space,
						     .moment = mapping->moment,
						     .position = mapping->position });
	GArray *mappers = links_of(table, id)->mappers;

	if (!mappers->len || g_array_index(mappers, struct mapper, mappers->len - 1).space != space)
		g_array_append_vals(mappers, &(struct mapper){ space, mapping->start }, 1);
	return id;
}

uint32_t object_table_fork_code(struct object_table *table, uint32_t parent, uint32_t pid,
				uint32_t space, uint64_t moment)
{
	struct object child = *(struct object *)table->objects->pdata[parent];

	child.pid = pid;
	child.space = space;
	child.moment = moment;
	child.forked_from = parent;
	return intern(table, child);
}

bool object_is_generated_code(const struct object *object)
{
	return object->kind == OBJECT_MEMORY && object->executable && is_anonymous(object->path);
}

GArray *object_table_mappers(const struct object_table *table, uint32_t id)
{
	return links_of(table, id)->mappers;
}

void object_table_join(struct object_table *table, uint32_t id, uint32_t same)
{
	struct object_links *links = links_of(table, id);

	links->same_as = same;
	g_array_append_vals(links_of(table, same)->mappers, links->mappers->data,
			    links->mappers->len);
}

uint32_t object_table_intern_ksymbol(struct object_table *table,
				     const struct ksymbol_record *ksymbol)
{
	return intern(table, (struct object){
				     .kind = OBJECT_KSYMBOL,
				     .path = ksymbol->name,
				     .executable = true,
				     .pid = RECORD_UNKNOWN,
				     .start = ksymbol->address,
				     .length = ksymbol->length,
			     });
}

uint32_t object_table_intern_script(struct object_table *table, const char *path)
{
	return intern(table, (struct object){ .kind = OBJECT_SCRIPT,
					      .path = path,
					      .executable = true,
					      .pid = RECORD_UNKNOWN });
}
