/* What the kernel lets this process record, found by trying, and the words for what it refuses. */
#pragma once

#include "format/attr.h"

#include <sys/types.h>

/* A number from /proc/sys/kernel; 0 if it is missing. */
int kernel_setting(const char *name);

/* A descriptor, or minus the errno. `tid` and `cpu` may be -1, as for the system call. */
int open_event(const struct attr *attr, pid_t tid, int cpu);

/* An event that counts nothing, and that anyone may open who may open any. */
struct attr idle_event(void);

struct permissions {
	int refusal;    /* the errno for the plainest event; 0 if that opens */
	uint64_t flags; /* ATTR_BIT of the optional flags that the kernel takes */
	bool samples_kernel;
	int paranoid;
	bool has_perfmon, has_sys_admin, has_sys_ptrace; /* capabilities */
	bool has_seccomp_filter;
};

struct permissions permissions_probe(void);

enum event_target {
	TARGET_OWN,     /* a child of ours */
	TARGET_PROCESS, /* one that ran before */
	TARGET_MACHINE,
};

/* One sentence on why an event could not be opened, and what to change. The caller frees it. */
char *explain_refusal(const struct permissions *permissions, enum event_target target,
		      bool is_tracepoint, int failure);

/* "kernel.perf_event_paranoid=1 (it is 2) or CAP_PERFMON". The caller frees it. */
char *describe_need(const struct permissions *permissions, int paranoid);
