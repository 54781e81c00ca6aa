/* The kernel's own code, and the names of cgroups. */
#include "base/text.h"
#include "live/proc/listing.h"
#include "live/proc/processes.h"
#include "symbols/host_ids.h"

#include <dirent.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
	/* Its true end is far down in kallsyms, which is slow to print. Readers know this size. */
	KERNEL_SIZE = 256 << 20,
	LINES_BEFORE_TEXT = 20000,
	MOST_BPF_FUNCTIONS = 256, /* of one program */
};

/* NULL where the address is hidden. */
static const char *find_text(const char *root, uint64_t *address)
{
	g_autofree char *path = g_strconcat(root, "/proc/kallsyms", NULL);
	FILE *file = fopen(path, "re");
	const char *name = NULL;
	char line[512];

	for (int left = LINES_BEFORE_TEXT; file && !name && left && fgets(line, sizeof line, file);
	     left--) {
		*address = g_ascii_strtoull(line, NULL, 16);
		name = g_str_has_suffix(line, " _text\n")    ? "[kernel.kallsyms]_text"
		       : g_str_has_suffix(line, " _stext\n") ? "[kernel.kallsyms]_stext"
							     : NULL;
	}
	if (file)
		(void)fclose(file);
	return name && *address ? name : NULL;
}

/* By the name that /proc/modules has. */
static GHashTable *find_module_files(const char *root)
{
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct utsname host;
	g_autofree char *list =
		uname(&host) == 0 ? read_text("%s/lib/modules/%s/modules.dep", root, host.release)
				  : NULL;

	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		const char *path = strsep(&line, ":"), *slash = strrchr(path, '/');
		const char *name = slash ? slash + 1 : path;

		g_hash_table_insert(
			files, g_strdelimit(g_strndup(name, strcspn(name, ".")), "-", '_'),
			*path == '/' ? g_strdup(path)
				     : g_build_filename("/lib/modules", host.release, path, NULL));
	}
	return files;
}

static void add_kernel_code(const struct listing *listing, struct mmap_record map,
			    const char *notes)
{
	g_autofree char *path = g_strconcat(listing->root, notes, NULL);

	map.pid = RECORD_UNKNOWN;
	map.build_id = host_build_id(path);
	listing_add_mapping(listing, PERF_RECORD_MISC_KERNEL, map);
}

/* Each line is "NAME SIZE USERS NAMES STATE ADDRESS". The result has the names as its paths. */
static GArray *parse_modules(char *text)
{
	GArray *modules = g_array_new(false, false, sizeof(struct mmap_record));

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *address = strstr(line, " 0x");
		struct mmap_record map = { .path = strsep(&line, " ") };

		if (!address || !line)
			continue;
		map.start = g_ascii_strtoull(address + 1, NULL, 16);
		map.length = g_ascii_strtoull(line, NULL, 10);
		if (map.start)
			g_array_append_val(modules, map);
	}
	return modules;
}

void listing_add_kernel(const struct listing *listing)
{
	struct mmap_record kernel = { .length = KERNEL_SIZE };

	kernel.path = find_text(listing->root, &kernel.start);
	if (!kernel.path)
		return;

	g_autofree char *text = read_text("%s/proc/modules", listing->root);
	g_autoptr(GArray) modules = parse_modules(text);
	g_autoptr(GHashTable) files = modules->len ? find_module_files(listing->root) : NULL;

	kernel.pgoff = kernel.start;
	for (guint i = 0; i < modules->len; i++)
		kernel.length =
			MIN(kernel.length,
			    g_array_index(modules, struct mmap_record, i).start - kernel.start);
	add_kernel_code(listing, kernel, "/sys/kernel/notes");
	for (guint i = 0; i < modules->len; i++) {
		struct mmap_record map = g_array_index(modules, struct mmap_record, i);
		g_autofree char *bracketed = g_strdup_printf("[%s]", map.path);
		g_autofree char *notes =
			g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", map.path);
		const char *file = g_hash_table_lookup(files, map.path);

		map.path = file ? file : bracketed;
		add_kernel_code(listing, map, notes);
	}
}

static int call_bpf(int command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

static void add_bpf_program(const struct listing *listing, uint32_t id)
{
	uint64_t addresses[MOST_BPF_FUNCTIONS] = { 0 };
	uint32_t lengths[MOST_BPF_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = { .nr_jited_ksyms = MOST_BPF_FUNCTIONS,
				      .nr_jited_func_lens = MOST_BPF_FUNCTIONS,
				      .jited_ksyms = (uintptr_t)addresses,
				      .jited_func_lens = (uintptr_t)lengths };
	g_autoptr(GString) name = g_string_new("bpf_prog_");
	union bpf_attr request;

	/* The kernel refuses a request in which an unused byte is set. */
	memset(&request, 0, sizeof request);
	request.prog_id = id;

	int program = call_bpf(BPF_PROG_GET_FD_BY_ID, &request);

	request.info.bpf_fd = (uint32_t)program;
	request.info.info_len = sizeof info;
	request.info.info = (uintptr_t)&info;
	call_bpf(BPF_OBJ_GET_INFO_BY_FD, &request);
	close(program);
	text_append_hex_bytes(name, info.tag, sizeof info.tag);
	if (*info.name)
		g_string_append_printf(name, "_%.*s", (int)sizeof info.name, info.name);
	for (size_t i = 0; i < MOST_BPF_FUNCTIONS && addresses[i]; i++)
		listing_add(listing,
			    (struct record_body){ .type = PERF_RECORD_KSYMBOL,
						  .ksymbol = { .address = addresses[i],
							       .length = lengths[i],
							       .kind = PERF_RECORD_KSYMBOL_TYPE_BPF,
							       .name = name->str } });
}

void listing_add_bpf_programs(const struct listing *listing)
{
	for (uint32_t id = 0; attr_has_flag(listing->attr, ATTR_KSYMBOL);) {
		union bpf_attr request;

		memset(&request, 0, sizeof request);
		request.start_id = id;
		if (call_bpf(BPF_PROG_GET_NEXT_ID, &request) != 0)
			return;
		add_bpf_program(listing, id = request.next_id);
	}
}

/* A cgroup's id is the inode of its directory. */
static void add_cgroup_tree(const struct listing *listing, const char *mount, const char *path)
{
	g_autofree char *directory = g_strconcat(mount, path, NULL);
	DIR *entries = opendir(directory);
	struct stat status;

	if (!entries)
		return;
	if (fstat(dirfd(entries), &status) == 0)
		listing_add(listing,
			    (struct record_body){ .type = PERF_RECORD_CGROUP,
						  .cgroup = { .id = status.st_ino,
							      .path = *path ? path : "/" } });
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;

		g_autofree char *child = g_strconcat(path, "/", entry->d_name, NULL);

		add_cgroup_tree(listing, mount, child);
	}
	closedir(entries);
}

/* Samples go by the first version's perf_event hierarchy where that is mounted. */
void listing_add_cgroups(const struct listing *listing)
{
	static const char *const marks[] = { "/perf_event/cgroup.procs", "/unified/cgroup.procs",
					     "/cgroup.procs" };

	for (size_t i = 0; attr_has_flag(listing->attr, ATTR_CGROUP) && i < G_N_ELEMENTS(marks);
	     i++) {
		g_autofree char *mark =
			g_strconcat(listing->root, "/sys/fs/cgroup", marks[i], NULL);
		g_autofree char *mount = g_path_get_dirname(mark);

		if (access(mark, F_OK) == 0) {
			add_cgroup_tree(listing, mount, "");
			return;
		}
	}
}
