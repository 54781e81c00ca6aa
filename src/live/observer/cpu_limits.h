/* The limits on CPU time of the cgroups that processes run in, and how long those held them up. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* `out` gets their records. `root` holds proc and sys; it is "" but for tests. */
struct cpu_limits *cpu_limits_new(GString *out, const char *root);
void cpu_limits_free(struct cpu_limits *limits);

/* It may have moved to another cgroup. */
void cpu_limits_forget_process(struct cpu_limits *limits, pid_t pid);

/* The process has run, or wanted to. */
void cpu_limits_note_activity(struct cpu_limits *limits, pid_t pid, uint64_t now_ns);

/* Writes a record for each cgroup with such a process that is new, or was throttled meanwhile. */
void cpu_limits_poll(struct cpu_limits *limits, uint64_t now_ns);
