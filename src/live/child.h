/* Starting perf and the user's command so that they end when they should. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <sys/types.h>

struct child_options {
	char **arguments;
	int standard[3]; /* its descriptors 0 to 2; -1 leaves it ours */
	int passed;      /* one more that it gets, under its number; or -1 */

	/*
	 * It gets another session, with any terminal that is its output, and a process group that
	 * is killed when we exit for any reason.
	 */
	bool exits_with_parent;
	char **environment; /* NULL for ours */
};

struct child {
	pid_t pid;
	pid_t session_leader; /* 0 unless that is a process of its own */
	bool exits_with_parent;
	int start_socket; /* the child waits here before its exec; -1 afterwards */
	int parent_pipe;  /* closing it kills a child that has `exits_with_parent` */
	bool ended;
	int status; /* as a shell gives it */
	int signal; /* that killed it, or 0 */
};

/* The child exists, but runs its program only after child_release. */
MUST_CHECK struct child *child_new(const struct child_options *options, GError **error);

/* Before its release. Yama lets only ancestors trace a process, and one that it names. */
void child_allow_tracer(const struct child *child, pid_t tracer);

/* 0, or the errno of the exec. */
int child_release(struct child *child);

/* Until child_free, its pid cannot pass to another process. */
bool child_has_ended(struct child *child);
bool child_wait(struct child *child, int timeout_ms);

/* With `exits_with_parent`, the signal goes to the child's whole process group. */
void child_signal(const struct child *child, int number);

/* For a child with a `session_leader`. Reaches all that runs there, and says whether anything does.
 */
bool child_signal_session(const struct child *child, int number);

/* Kills the child if it has `exits_with_parent`, or was never released. */
void child_free(struct child *child);
DEFINE_OWNED(child);
