#include "import/perf/derived/syscall_names.h"

#include <inttypes.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

/* It also names the calls that are newer than libseccomp. */
#define NAMING_EVENT "syscalls:sys_enter_"

enum {
	X32_BIT = 1 << 30,
	LAST_UNIVERSAL_ERROR = 34,
	FIRST_RESTART_ERROR = 512,
};

/* The first whose prefix fits. libseccomp holds the tables, under these names. */
static const struct architecture {
	const char *prefix, *native, *of_32_bit_processes;
	bool own_errors; /* it numbers them differently from most */
} architectures[] = {
	{ "x86_64", "x86_64", "x86", false },
	{ "i", "x86", "x86", false },
	{ "aarch64", "aarch64", "arm", false },
	{ "arm64", "aarch64", "arm", false },
	{ "armv8l", "aarch64", "arm", false },
	{ "arm", "arm", "arm", false },
	{ "riscv64", "riscv64", NULL, false },
	{ "loongarch64", "loongarch64", NULL, false },
	{ "ppc64le", "ppc64le", NULL, false },
	{ "ppc64", "ppc64", "ppc", false },
	{ "ppc", "ppc", "ppc", false },
	{ "s390x", "s390x", "s390", false },
	{ "mips", NULL, NULL, true },
	{ "sparc", NULL, NULL, true },
	{ "parisc", "parisc", "parisc", true },
	{ "alpha", NULL, NULL, true },
	{ "", NULL, NULL, false },
};

static const struct architecture *find_architecture(const char *arch)
{
	const struct architecture *found = architectures;

	while (!g_str_has_prefix(arch ? arch : "", found->prefix))
		found++;
	return found;
}

void syscall_append_name(const char *arch, bool is_32_bit_process, int64_t number,
			 const char *event, GString *out)
{
	const struct architecture *known = find_architecture(arch);
	const char *table = is_32_bit_process ? known->of_32_bit_processes : known->native;

	if (g_strcmp0(known->native, "x86_64") == 0 && number > 0 && number & X32_BIT)
		table = "x32";

	uint32_t token = table ? seccomp_arch_resolve_name(table) : 0;

	/* libseccomp has a use of its own for negative numbers. */
	char *name = token && number >= 0 && number <= INT32_MAX
			     ? seccomp_syscall_resolve_num_arch(token, (int)number)
			     : NULL;

	if (name)
		g_string_append(out, name);
	else if (g_str_has_prefix(event, NAMING_EVENT))
		g_string_append_len(out, event + strlen(NAMING_EVENT),
				    (gssize)strcspn(event + strlen(NAMING_EVENT), ":/"));
	else
		g_string_append_printf(out, "syscall_%" PRId64, number);
	free(name);
}

void syscall_append_error(const char *arch, int64_t result, GString *out)
{
	/* The kernel turns these into EINTR, or runs the call again, so the C library lacks them.
	 */
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };
	int number = syscall_failed(result) ? (int)-result : 0;
	size_t restart = (size_t)number - FIRST_RESTART_ERROR;
	const char *name = !number                            ? "none"
			   : restart < G_N_ELEMENTS(restarts) ? restarts[restart]
			   : number <= LAST_UNIVERSAL_ERROR || !find_architecture(arch)->own_errors
				   ? strerrorname_np(number)
				   : NULL;

	if (name)
		g_string_append(out, name);
	else
		g_string_append_printf(out, "errno_%d", number);
}
