#include "live/kernel/tracefs.h"

#include "live/proc/processes.h"

#include <errno.h>
#include <glob.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_EVENTS "/sys/kernel/tracing/events"

struct tracefs {
	char *events; /* the directory */
	int mount;    /* of our own, which nobody else sees; or -1 */
};

/* From Linux 5.2 on, root can mount it without changing the machine. */
static int mount_privately(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int mount = context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL,
					    0) == 0
			    ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0)
			    : -1;

	close(context);
	return mount;
}

struct tracefs *tracefs_open(GError **error)
{
	static const char *const places[] = { USUAL_EVENTS, "/sys/kernel/debug/tracing/events" };
	struct tracefs tracefs = { .mount = -1 };

	for (size_t i = 0; i < G_N_ELEMENTS(places) && !tracefs.events; i++)
		if (eaccess(places[i], R_OK | X_OK) == 0)
			tracefs.events = g_strdup(places[i]);
	if (!tracefs.events && (tracefs.mount = mount_privately()) >= 0)
		tracefs.events = g_strdup_printf("/proc/self/fd/%d/events", tracefs.mount);
	if (tracefs.events)
		return g_memdup2(&tracefs, sizeof tracefs);
	error_set(error, ERROR_IO, "tracepoints need %s /sys/kernel/tracing",
		  eaccess(USUAL_EVENTS, F_OK) != 0 && errno == ENOENT ? "tracefs mounted at"
								      : "the right to read");
	return NULL;
}

void tracefs_free(struct tracefs *tracefs)
{
	close(tracefs->mount);
	g_free(tracefs->events);
	g_free(tracefs);
}

bool tracefs_find(const struct tracefs *tracefs, const char *pattern, GArray *attrs, GError **error)
{
	g_autofree char *relative = g_strdelimit(g_strdup(pattern), ":", '/');
	g_autofree char *wanted = g_strconcat(tracefs->events, "/", relative, "/id", NULL);
	guint known = attrs->len;
	glob_t found = { 0 };

	glob(wanted, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_autofree char *id = read_text("%s", found.gl_pathv[i]);
		const char *name = found.gl_pathv[i] + strlen(tracefs->events) + 1;

		if (id)
			g_array_append_vals(
				attrs,
				&(struct attr){
					.type = PERF_TYPE_TRACEPOINT,
					.config = g_ascii_strtoull(id, NULL, 10),
					.name = g_strdelimit(
						g_strndup(name, strlen(name) - strlen("/id")), "/",
						':') },
				1);
	}

	bool exists = found.gl_pathc;

	globfree(&found);
	if (attrs->len > known)
		return true;
	return exists ? error_set(error, ERROR_IO, "tracepoints need the right to read %s", wanted)
		      : error_set(error, ERROR_USAGE, "there is no tracepoint %s", pattern);
}

/* Takes the text over, which may be NULL. */
static void put_sized_text(struct packer packer, char *text)
{
	size_t size = text ? strlen(text) : 0;

	packer_number(packer, size, sizeof(uint64_t));
	packer_bytes(packer, (struct bytes){ (const uint8_t *)text, size });
	g_free(text);
}

/* Each tracepoint is a system of its own, which readers allow. */
void tracefs_describe(const struct tracefs *tracefs, const GArray *attrs, struct packer packer)
{
	static const char *const headers[] = { "header_page", "header_event" };
	uint32_t count = 0;

	packer_string(packer, "\x17\x08\x44tracing0.6");
	packer_number(packer, order_is_big_endian(false), 1);
	packer_number(packer, sizeof(long), 1);
	packer_number(packer, (uint64_t)getpagesize(), sizeof count);
	for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
		packer_string(packer, headers[i]);
		put_sized_text(packer, read_text("%s/%s", tracefs->events, headers[i]));
	}
	packer_number(packer, 0, sizeof count); /* formats of ftrace's own */
	for (guint i = 0; i < attrs->len; i++)
		count += g_array_index(attrs, struct attr, i).type == PERF_TYPE_TRACEPOINT;
	packer_number(packer, count, sizeof count);
	for (guint i = 0; i < attrs->len; i++) {
		const struct attr *attr = &g_array_index(attrs, struct attr, i);

		if (attr->type != PERF_TYPE_TRACEPOINT)
			continue;

		g_auto(GStrv) parts = g_strsplit(attr->name, ":", 2);

		packer_string(packer, parts[0]);
		packer_number(packer, 1, sizeof count);
		put_sized_text(packer,
			       read_text("%s/%s/%s/format", tracefs->events, parts[0], parts[1]));
	}
	/* No kallsyms, no printk formats, and no names of other people's commands. */
	packer_zeros(packer, 2 * sizeof count + sizeof(uint64_t));
}
