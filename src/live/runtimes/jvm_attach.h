/*
 * Has a running HotSpot JVM write its map, as `jcmd PID Compiler.perfmap` does. A JVM opens its
 * socket when it gets SIGQUIT while a certain file exists. In any other case that signal kills it,
 * or makes it print its threads. These functions wait as long as the JVM takes.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

struct jvm {
	pid_t pid, inner_pid;
	char folder[32]; /* leads to its /tmp, also after it has ended */
	bool was_signalled, lacks_frame_pointers;
	struct stat map; /* as it was after our last request; zeros before the first */
};

/* False if the process is gone, or is not ours to look at. */
bool jvm_init(struct jvm *jvm, pid_t pid);

/* False where that is not safe, or not yet. A map that we did not cause is never overwritten. */
bool jvm_write_map(struct jvm *jvm);

/* Removes the files that we caused. */
void jvm_remove_files(const struct jvm *jvm);
