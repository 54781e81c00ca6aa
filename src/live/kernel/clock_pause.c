#include "live/kernel/clock_pause.h"

#include "live/proc/processes.h"
#include "live/python/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

struct clock_pause {
	uint32_t clock;
	GHashTable *pids; /* of all recorded processes, and some that have ended */
	bool is_paused, has_resumed, has_lost_records;
};

static bool is_python_command(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	char start[256];

	read_start(file, start, sizeof start);
	close(file);
	*strchrnul(start, '\n') = '\0';
	return python_is_hinted_by(program) ||
	       (g_str_has_prefix(start, "#!") && strstr(start, "python"));
}

static bool targets_python(const struct sampler_request *request)
{
	if (request->target == TARGET_OWN)
		return request->options->command && is_python_command(request->options->command[0]);
	for (guint i = 0; i < request->pids->len; i++)
		if (!python_process_is_hinted(g_array_index(request->pids, pid_t, i)))
			return false;
	return true;
}

struct clock_pause *clock_pause_new(const struct sampler_request *request, struct event_list *list)
{
	if (!targets_python(request))
		return NULL;

	struct clock_pause pause = { .clock = list->clock, .pids = g_hash_table_new(NULL, NULL) };

	event_list_open_side_records_apart(list);
	return g_memdup2(&pause, sizeof pause);
}

void clock_pause_free(struct clock_pause *pause)
{
	g_hash_table_unref(pause->pids);
	g_free(pause);
}

void clock_pause_add_process(struct clock_pause *pause, pid_t pid)
{
	g_hash_table_add(pause->pids, GINT_TO_POINTER(pid));
}

void clock_pause_note_loss(struct clock_pause *pause)
{
	pause->has_lost_records = true;
}

static gboolean is_gone(void *pid, void *same G_GNUC_UNUSED, void *nothing G_GNUC_UNUSED)
{
	return kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH;
}

static gboolean needs_clock(void *pid, void *same G_GNUC_UNUSED, void *python)
{
	return !python_sampling_has_process(python, GPOINTER_TO_INT(pid));
}

void clock_pause_update(struct clock_pause *pause, const struct python_sampling *python,
			const struct event_set *set, bool ends_round)
{
	if (ends_round)
		g_hash_table_foreach_remove(pause->pids, is_gone, NULL);
	else if (!pause->is_paused && !pause->has_resumed)
		return;

	bool pauses = (ends_round || pause->is_paused) && !pause->has_lost_records &&
		      !g_hash_table_find(pause->pids, needs_clock, (void *)python);

	/* A child that is forked during the call can inherit the old state, so a resumption is
	 * repeated. */
	if (pauses != pause->is_paused || pause->has_resumed)
		event_set_enable(set, pause->clock, pause->clock + 1, !pauses);
	pause->has_resumed = !pauses && (pause->is_paused || !ends_round);
	pause->is_paused = pauses;
}
