#include "live/observer/cpu_limits.h"

#include "format/own_records.h"
#include "live/proc/processes.h"

#define SECOND UINT64_C(1000000000)

enum {
	MOST_LISTED_PIDS = 4096
};

static const uint64_t lookup_lasts_ns = SECOND, forgotten_after_ns = 60 * SECOND;

static const struct hierarchy {
	const char *mount, *quota_file, *period_file, *throttled_field;
	uint64_t throttled_unit_ns;
} version_1 = { "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", "throttled_time ",
		1 },
  version_2 = { "/sys/fs/cgroup", "cpu.max", NULL, "throttled_usec ", 1000 };

struct cpu_limit {
	const struct hierarchy *hierarchy;
	char *path;
	struct cpu_limit_record totals; /* as of `to_ns` */
	GHashTable *pids;               /* that were active since */
	bool is_written, was_idle;
};

struct cpu_limits {
	GString *out;
	const char *root;
	GHashTable *by_path;
	GHashTable *of_process; /* GPtrArray of those, by pid */
	uint64_t looked_up_ns;
};

static void cpu_limit_free(void *pointer)
{
	struct cpu_limit *limit = pointer;

	g_hash_table_unref(limit->pids);
	g_free(limit->path);
	g_free(limit);
}

struct cpu_limits *cpu_limits_new(GString *out, const char *root)
{
	struct cpu_limits limits = {
		.out = out,
		.root = root,
		.by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, cpu_limit_free),
		.of_process =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};

	return g_memdup2(&limits, sizeof limits);
}

void cpu_limits_free(struct cpu_limits *limits)
{
	g_hash_table_unref(limits->of_process);
	g_hash_table_unref(limits->by_path);
	g_free(limits);
}

static char *read_file(const struct cpu_limits *limits, const struct hierarchy *hierarchy,
		       const char *path, const char *name)
{
	return read_text("%s%s%s/%s", limits->root, hierarchy->mount, path, name);
}

static uint64_t number_after(const char *text, const char *field)
{
	const char *at = text ? strstr(text, field) : NULL;

	return at ? g_ascii_strtoull(at + strlen(field), NULL, 10) : 0;
}

static void read_totals(const struct cpu_limits *limits, struct cpu_limit *limit, uint64_t now_ns)
{
	g_autofree char *text = read_file(limits, limit->hierarchy, limit->path, "cpu.stat");

	limit->totals.to_ns = now_ns;
	if (!text)
		return;
	limit->totals.throttled_periods = number_after(text, "nr_throttled ");
	limit->totals.throttled_ns = number_after(text, limit->hierarchy->throttled_field) *
				     limit->hierarchy->throttled_unit_ns;
}

/* NULL if that cgroup has none of its own. */
static struct cpu_limit *find_limit(struct cpu_limits *limits, const struct hierarchy *hierarchy,
				    const char *path)
{
	g_autofree char *quota = read_file(limits, hierarchy, path, hierarchy->quota_file);

	if (!quota || !g_ascii_isdigit(*quota))
		return NULL;

	g_autofree char *period =
		hierarchy->period_file ? read_file(limits, hierarchy, path, hierarchy->period_file)
				       : g_strdup(strchr(quota, ' '));
	struct cpu_limit *limit = g_hash_table_lookup(limits->by_path, path);

	if (!limit) {
		limit = g_new(struct cpu_limit, 1);
		*limit = (struct cpu_limit){ .hierarchy = hierarchy,
					     .path = g_strdup(path),
					     .pids = g_hash_table_new(NULL, NULL),
					     .was_idle = true };
		g_hash_table_insert(limits->by_path, limit->path, limit);
	}
	limit->totals.quota_ns = 1000 * number_after(quota, "");
	limit->totals.period_ns = 1000 * number_after(period, "");
	return limit;
}

/* Lines are "4:cpu,cpuacct:/a", and for version 2, which comes last, "0::/a". */
static const struct hierarchy *find_cgroup(char *text, char **path)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		strsep(&line, ":");

		g_autofree char *controllers = g_strconcat(",", strsep(&line, ":"), ",", NULL);

		*path = line;
		if (line && strstr(controllers, ",cpu,"))
			return &version_1;
		if (line && strcmp(controllers, ",,") == 0)
			return &version_2;
	}
	return NULL;
}

/* In a container the mount may start further down, so the top has a limit and the rest is absent.
 */
static GPtrArray *look_up_process(struct cpu_limits *limits, pid_t pid)
{
	GPtrArray *found = g_ptr_array_new();
	g_autofree char *text = read_text("%s" PROC "/%d/cgroup", limits->root, pid);
	char *path = NULL;
	const struct hierarchy *hierarchy = text ? find_cgroup(text, &path) : NULL;

	if (!hierarchy || strstr(path, "/.."))
		return found;
	for (char *end = path + (strcmp(path, "/") == 0 ? 0 : strlen(path)); end;
	     end = strrchr(path, '/')) {
		*end = '\0';

		struct cpu_limit *limit = find_limit(limits, hierarchy, path);

		if (limit)
			g_ptr_array_add(found, limit);
	}
	return found;
}

void cpu_limits_forget_process(struct cpu_limits *limits, pid_t pid)
{
	g_hash_table_remove(limits->of_process, GINT_TO_POINTER(pid));
}

void cpu_limits_note_activity(struct cpu_limits *limits, pid_t pid, uint64_t now_ns)
{
	GPtrArray *own = g_hash_table_lookup(limits->of_process, GINT_TO_POINTER(pid));

	if (!own)
		g_hash_table_insert(limits->of_process, GINT_TO_POINTER(pid),
				    own = look_up_process(limits, pid));
	for (guint i = 0; i < own->len; i++) {
		struct cpu_limit *limit = own->pdata[i];

		/* What others in it suffered while ours were idle does not count. */
		if (limit->was_idle)
			read_totals(limits, limit, now_ns);
		limit->was_idle = false;
		if (g_hash_table_size(limit->pids) < MOST_LISTED_PIDS)
			g_hash_table_add(limit->pids, GINT_TO_POINTER(pid));
	}
}

static void write_record(struct cpu_limits *limits, const struct cpu_limit *limit,
			 struct cpu_limit_record before)
{
	struct cpu_limit_record record = limit->totals;
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint64_t));
	GHashTableIter each;

	g_hash_table_iter_init(&each, limit->pids);
	for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
		g_array_append_vals(pids, &(uint64_t){ GPOINTER_TO_UINT(pid) }, 1);
	record.from_ns = before.to_ns;
	record.throttled_ns -= MIN(record.throttled_ns, before.throttled_ns);
	record.throttled_periods -= MIN(record.throttled_periods, before.throttled_periods);
	record.pids = words_of((const void *)pids->data, pids->len);
	record.path = *limit->path ? limit->path : "/";

	struct record_body body = cpu_limit_record_encode(record, (struct packer){ .out = fields });

	(void)!record_encode(NULL, &body, (struct packer){ .out = limits->out });
}

static void poll_limit(struct cpu_limits *limits, struct cpu_limit *limit, uint64_t now_ns)
{
	struct cpu_limit_record before = limit->totals;

	limit->was_idle = !g_hash_table_size(limit->pids);
	if (limit->was_idle)
		return;
	read_totals(limits, limit, now_ns);
	if (!limit->is_written || limit->totals.throttled_ns > before.throttled_ns)
		write_record(limits, limit, before);
	limit->is_written = true;
	g_hash_table_remove_all(limit->pids);
}

/* A process can move to another cgroup, so each is looked up again now and then. */
void cpu_limits_poll(struct cpu_limits *limits, uint64_t now_ns)
{
	bool looks_up_anew = now_ns - limits->looked_up_ns >= lookup_lasts_ns;
	GHashTableIter each;

	if (looks_up_anew) {
		g_hash_table_remove_all(limits->of_process);
		limits->looked_up_ns = now_ns;
	}
	g_hash_table_iter_init(&each, limits->by_path);
	for (struct cpu_limit *limit; g_hash_table_iter_next(&each, NULL, (void **)&limit);) {
		poll_limit(limits, limit, now_ns);
		if (looks_up_anew && now_ns > limit->totals.to_ns + forgotten_after_ns)
			g_hash_table_iter_remove(&each);
	}
}
