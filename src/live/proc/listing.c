#include "live/proc/listing.h"

#include "live/proc/maps.h"
#include "live/proc/processes.h"
#include "symbols/host_ids.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

void listing_init(struct listing *listing, GString *out, const struct attr *attr, const char *root)
{
	*listing = (struct listing){
		.out = out,
		.attr = attr,
		.root = root,
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
}

void listing_fini(struct listing *listing)
{
	g_hash_table_unref(listing->build_ids);
}

void listing_forget_files(struct listing *listing)
{
	g_hash_table_remove_all(listing->build_ids);
}

void listing_add(const struct listing *listing, struct record_body body)
{
	body.origin = listing->origin;
	if (listing->out)
		(void)!record_encode(listing->attr, &body, (struct packer){ .out = listing->out });
}

void listing_add_mapping(const struct listing *listing, uint16_t mode, struct mmap_record map)
{
	bool has_id = map.build_id.size && attr_has_flag(listing->attr, ATTR_BUILD_ID);

	listing_add(listing, (struct record_body){ .type = PERF_RECORD_MMAP2,
						   .misc = mode | (has_id ? MISC_MMAP_BUILD_ID : 0),
						   .mmap = map });
}

/* Only root may follow the links in map_files. Any other path of a deleted file ends in words. */
static struct build_id find_build_id(const struct listing *listing, const char *task,
				     const struct mmap_record *map)
{
	g_autofree char *key = g_strdup_printf("%u:%u %" PRIu64 " %s", map->major, map->minor,
					       map->inode, map->path);
	const struct build_id *known = g_hash_table_lookup(listing->build_ids, key);

	if (known)
		return *known;

	g_autofree char *link =
		g_strdup_printf("%s/proc/%u/map_files/%" PRIx64 "-%" PRIx64, listing->root,
				map->pid, map->start, map->start + map->length);
	g_autofree char *by_name = g_strconcat(task, "/root", map->path, NULL);
	struct build_id id = host_build_id_of_file(link);
	struct stat file;

	if (!id.size)
		id = host_build_id_of_file(by_name);
	if (!id.size && stat(map->path, &file) == 0 && file.st_ino == map->inode)
		id = host_build_id_of_file(map->path);
	g_hash_table_insert(listing->build_ids, g_steal_pointer(&key), g_memdup2(&id, sizeof id));
	return id;
}

struct mmap_record listing_add_code(const struct listing *listing, struct mmap_record map,
				    pid_t tid)
{
	g_autofree char *task = g_strdup_printf("%s/proc/%u/task/%d", listing->root, map.pid, tid);

	if (map.inode && attr_has_flag(listing->attr, ATTR_BUILD_ID))
		map.build_id = find_build_id(listing, task, &map);
	listing_add_mapping(listing, PERF_RECORD_MISC_USER, map);
	return map;
}

/* False if the thread shows none, as a main thread does once it has exited. */
static bool add_mappings(const struct listing *listing, pid_t pid, pid_t tid)
{
	g_autofree char *text = read_text("%s/proc/%d/task/%d/maps", listing->root, pid, tid);
	bool has_any = text && *text;
	struct mmap_record map = { .pid = (uint32_t)pid, .tid = (uint32_t)pid };

	for (char *rest = text; maps_take_line(&rest, &map);)
		if (map.prot & PROT_EXEC)
			listing_add_code(listing, map, tid);
	return has_any;
}

void listing_add_namespaces(const struct listing *listing, pid_t pid)
{
	static const char *const names[NR_NAMESPACES] = { "net",  "uts", "ipc",   "pid",
							  "user", "mnt", "cgroup" };
	uint64_t ids[NR_NAMESPACES][2] = { 0 };

	if (!attr_has_flag(listing->attr, ATTR_NAMESPACES))
		return;
	for (size_t i = 0; i < NR_NAMESPACES; i++) {
		g_autofree char *path =
			g_strdup_printf("%s/proc/%d/ns/%s", listing->root, pid, names[i]);
		struct stat status;

		if (stat(path, &status) == 0) {
			ids[i][0] = status.st_dev;
			ids[i][1] = status.st_ino;
		}
	}
	if (ids[PID_NS_INDEX][1])
		listing_add(listing,
			    (struct record_body){
				    .type = PERF_RECORD_NAMESPACES,
				    .thread = { .pid = (uint32_t)pid,
						.tid = (uint32_t)pid,
						.words = words_of(ids[0],
								  sizeof ids / sizeof **ids) } });
}

void listing_add_name(const struct listing *listing, pid_t pid)
{
	struct task_state task;

	if (proc_read_task(PROC, pid, pid, &task))
		listing_add(listing, (struct record_body){ .type = PERF_RECORD_COMM,
							   .comm = { .pid = (uint32_t)pid,
								     .tid = (uint32_t)pid,
								     .name = task.name } });
}

static void add_thread(const struct listing *listing, const char *proc, pid_t pid, pid_t tid)
{
	struct task_state task;

	if (!proc_read_task(proc, pid, tid, &task))
		return;

	uint32_t parent = (uint32_t)(tid == pid ? task.parent : pid);

	listing_add(listing, (struct record_body){ .type = PERF_RECORD_FORK,
						   .misc = PERF_RECORD_MISC_FORK_EXEC,
						   .task = { .pid = (uint32_t)pid,
							     .ppid = parent,
							     .tid = (uint32_t)tid,
							     .ptid = parent } });
	listing_add(listing, (struct record_body){ .type = PERF_RECORD_COMM,
						   .comm = { .pid = (uint32_t)pid,
							     .tid = (uint32_t)tid,
							     .name = task.name } });
}

void listing_add_process(const struct listing *listing, pid_t pid)
{
	g_autofree char *proc = g_strconcat(listing->root, PROC, NULL);
	g_autoptr(GArray) threads = proc_list_threads(proc, pid);
	bool has_mappings;

	add_thread(listing, proc, pid, pid);
	listing_add_namespaces(listing, pid);
	has_mappings = add_mappings(listing, pid, pid);
	for (guint i = 0; i < threads->len; i++) {
		pid_t tid = g_array_index(threads, pid_t, i);

		if (tid == pid)
			continue;
		add_thread(listing, proc, pid, tid);
		has_mappings = has_mappings || add_mappings(listing, pid, tid);
	}
}
