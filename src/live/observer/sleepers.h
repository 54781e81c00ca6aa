/*
 * Estimates where threads wait, from repeated looks. The scheduler's counts tell how long a thread
 * slept between two looks, and that time goes to the stacks that they found.
 */
#pragma once

#include "live/observer/look.h"

struct sleepers_options {
	GString *out; /* gets the samples */
	struct pythons *pythons;
	bool children_are_recorded;
	bool is_shown_live; /* a long wait is then written twice a second, not ever more rarely */

	/* Is told of each process that is found to have run. */
	void (*note_activity)(void *context, pid_t pid, uint64_t now_ns);
	void *context;
};

struct sleepers *sleepers_new(struct sleepers_options options);
void sleepers_free(struct sleepers *sleepers);

/* Follows a thread from a time on, unless it is known. `is_born` then if it did not run before. */
void sleepers_add(struct sleepers *sleepers, pid_t pid, pid_t tid, uint64_t time_ns, bool is_born);

/* No look could have found a new thread before this time, at which its birth became known. */
void sleepers_note_delay(struct sleepers *sleepers, pid_t tid, uint64_t known_ns);
void sleepers_remove(struct sleepers *sleepers, pid_t tid, uint64_t exit_ns);

/*
 * Looks at a bounded number of threads, each in its turn; or at all. False if each of them just ran
 * on or slept on.
 */
bool sleepers_look(struct sleepers *sleepers, uint64_t now_ns, bool at_all);

/* Takes a last look, and writes all that is not written yet. */
void sleepers_finish(struct sleepers *sleepers, uint64_t end_ns);
