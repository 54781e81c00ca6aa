#include "live/timer/candidates.h"

enum {
	LONGEST_LOADING_US = 60000
};

struct candidate {
	int64_t until_us;              /* for which its library may be half loaded */
	struct python_process *python; /* NULL until it is found */
};

static void candidate_free(void *candidate)
{
	g_clear_pointer(&((struct candidate *)candidate)->python, python_process_free);
	g_free(candidate);
}

GHashTable *candidates_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, candidate_free);
}

void candidates_add(GHashTable *candidates, pid_t pid, int64_t now_us)
{
	struct candidate candidate = { .until_us = now_us + LONGEST_LOADING_US };

	g_hash_table_insert(candidates, GINT_TO_POINTER(pid),
			    g_memdup2(&candidate, sizeof candidate));
}

enum verdict {
	UNSETTLED,
	SETTLED,
	TO_SEIZE,
};

/* A program may have the library and never start the interpreter. */
static enum verdict judge(struct tracer_state *state, pid_t pid, struct candidate *candidate,
			  int64_t now_us)
{
	const struct traced_process *traced = tracees_find_process(&state->tracees, pid);

	/* After an exec it is first let go. */
	if (traced)
		return traced->is_let_go ? UNSETTLED : SETTLED;

	enum python_kind kind = candidate->python
					? PYTHON_KNOWN
					: python_process_open(pid, pid, &candidate->python);
	bool has_started;

	report_python(&state->reports, pid, kind);
	if (kind != PYTHON_KNOWN)
		return kind == PYTHON_ABSENT && now_us < candidate->until_us ? UNSETTLED : SETTLED;
	if (!python_process_check(candidate->python, &has_started))
		return SETTLED;
	return has_started ? TO_SEIZE : UNSETTLED;
}

bool candidates_examine(GHashTable *candidates, struct tracer_state *state, int64_t now_us)
{
	GHashTableIter each;
	bool tried = false;

	g_hash_table_iter_init(&each, candidates);
	for (void *key, *candidate; g_hash_table_iter_next(&each, &key, &candidate);) {
		pid_t pid = GPOINTER_TO_INT(key);
		enum verdict verdict = judge(state, pid, candidate, now_us);

		if (verdict == TO_SEIZE && !seize_one(state, pid))
			report_python(&state->reports, pid, PYTHON_REFUSED);
		if (verdict != UNSETTLED)
			g_hash_table_iter_remove(&each);
		tried |= verdict == TO_SEIZE;
	}
	return tried;
}
