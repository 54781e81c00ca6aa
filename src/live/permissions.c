#include "live/permissions.h"

#include "live/proc/processes.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	CAPABILITY_PERFMON = 38, /* from Linux 5.8 on */
	HIGHEST_USUAL_PARANOID = 2,
};

int kernel_setting(const char *name)
{
	g_autofree char *text = read_text("/proc/sys/kernel/%s", name);

	return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

int open_event(const struct attr *attr, pid_t tid, int cpu)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	attr_encode(attr, attr_trimmed_size(attr), (struct packer){ .out = bytes });

	int fd = (int)syscall(SYS_perf_event_open, bytes->str, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

struct attr idle_event(void)
{
	return (struct attr){ .type = PERF_TYPE_SOFTWARE,
			      .config = PERF_COUNT_SW_DUMMY,
			      .flags = ATTR_BIT(ATTR_DISABLED) | ATTR_BIT(ATTR_EXCLUDE_KERNEL) |
				       ATTR_BIT(ATTR_USE_CLOCKID),
			      .clockid = CLOCK_MONOTONIC };
}

/* 0, or the errno. */
static int try_flags(uint64_t toggled)
{
	struct attr attr = idle_event();

	attr.flags ^= toggled;
	attr.sample_type = attr_has_flag(&attr, ATTR_CGROUP) ? PERF_SAMPLE_CGROUP : 0;

	int fd = open_event(&attr, 0, -1);

	return fd < 0 ? -fd : close(fd);
}

static bool has_capability(unsigned number)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(number)].effective & 1U << number % 32;
}

struct permissions permissions_probe(void)
{
	static const uint64_t optional[] = {
		ATTR_BIT(ATTR_NAMESPACES),
		ATTR_BIT(ATTR_KSYMBOL),
		ATTR_BIT(ATTR_CGROUP),
		ATTR_BIT(ATTR_BUILD_ID),
		ATTR_BIT(ATTR_INHERIT_THREAD) | ATTR_BIT(ATTR_INHERIT),
	};
	struct permissions permissions = {
		.refusal = try_flags(0),
		.samples_kernel = try_flags(ATTR_BIT(ATTR_EXCLUDE_KERNEL)) == 0,
		.paranoid = kernel_setting("perf_event_paranoid"),
		.has_perfmon = has_capability(CAPABILITY_PERFMON),
		.has_sys_admin = has_capability(CAP_SYS_ADMIN),
		.has_sys_ptrace = has_capability(CAP_SYS_PTRACE),
		.has_seccomp_filter = prctl(PR_GET_SECCOMP) > 0,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
		permissions.flags |= try_flags(optional[i]) == 0 ? optional[i] : 0;
	return permissions;
}

char *describe_need(const struct permissions *permissions, int paranoid)
{
	/* Capabilities in a user namespace do not count. */
	return g_strdup_printf("kernel.perf_event_paranoid=%d (it is %d) or CAP_PERFMON%s",
			       paranoid, permissions->paranoid,
			       permissions->has_perfmon || permissions->has_sys_admin
				       ? " outside this container"
				       : "");
}

/* Debian and Ubuntu add levels at which CAP_PERFMON is not enough. */
static char *explain_total_refusal(const struct permissions *permissions)
{
	if (permissions->refusal == EPERM && permissions->has_seccomp_filter)
		return g_strdup("a seccomp filter refuses perf_event_open; Docker allows it with "
				"--cap-add PERFMON");
	if (permissions->refusal != EACCES && permissions->refusal != EPERM)
		return g_strdup_printf("this kernel has no perf events: %s",
				       g_strerror(permissions->refusal));
	if (permissions->paranoid > HIGHEST_USUAL_PARANOID)
		return g_strdup_printf(
			"perf events need kernel.perf_event_paranoid=2 (it is %d) or "
			"CAP_SYS_ADMIN%s",
			permissions->paranoid,
			permissions->has_sys_admin ? " outside this container" : "");
	return g_strdup("a security module, such as SELinux or AppArmor, refuses perf_event_open");
}

char *explain_refusal(const struct permissions *permissions, enum event_target target,
		      bool is_tracepoint, int failure)
{
	if (permissions->refusal)
		return explain_total_refusal(permissions);
	if (failure == EMFILE)
		return g_strdup("recording needs more open files than ulimit -Hn allows");
	if (failure != EACCES && failure != EPERM)
		return g_strdup_printf("the kernel refuses the event: %s", g_strerror(failure));

	g_autofree char *need = describe_need(permissions, is_tracepoint              ? -1
							   : target == TARGET_MACHINE ? 0
										      : 1);

	if (is_tracepoint)
		return g_strconcat("tracepoints need ", need, NULL);
	if (target == TARGET_MACHINE)
		return g_strconcat("recording the whole machine needs ", need,
				   "; -- COMMAND and -p PID do not", NULL);
	if (target == TARGET_PROCESS)
		return g_strdup("the process is another user's, or not dumpable, so recording it "
				"needs root or CAP_PERFMON");
	return g_strconcat("sampling the kernel needs ", need, NULL);
}
