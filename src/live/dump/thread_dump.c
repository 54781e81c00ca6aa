#include "live/thread_dump.h"

#include "base/placeholders.h"
#include "live/dump/profiles.h"
#include "live/dump/sockets.h"
#include "live/observer/blockers.h"
#include "live/observer/commands.h"
#include "live/observer/descriptors.h"
#include "live/observer/pythons.h"
#include "live/observer/samples.h"
#include "live/proc/processes.h"
#include "profile/spans.h"

#include <unistd.h>

enum {
	NAMED_TARGETS = 4
};

struct dumping {
	const struct thread_dump_options *options;
	struct thread_dump *dump;
	GArray *pids;
	GArray *looks;      /* struct look, in the order of the dump's threads */
	GHashTable *by_tid; /* the same */
	struct look_options looking;
	GString *functions; /* the records of the Python functions in those looks */

	GHashTable *sockets; /* of one process; NULL until they are needed */
	pid_t sockets_pid;
};

static void dumping_fini(struct dumping *dumping)
{
	for (guint i = 0; i < dumping->looks->len; i++)
		look_fini(&g_array_index(dumping->looks, struct look, i));
	g_array_unref(dumping->looks);
	g_array_unref(dumping->pids);
	pythons_free(dumping->looking.pythons);
	g_string_free(dumping->functions, true);
	g_hash_table_unref(dumping->by_tid);
	g_clear_pointer(&dumping->sockets, g_hash_table_unref);
}

static const char *intern(const struct dumping *dumping, const char *text)
{
	return text && *text ? g_string_chunk_insert_const(dumping->dump->strings, text) : NULL;
}

/* NULL for a thread that was born since. */
static struct dumped_thread *thread_of(const struct dumping *dumping, uint32_t tid)
{
	const struct look *look = g_hash_table_lookup(dumping->by_tid, GUINT_TO_POINTER(tid));

	return look ? &g_array_index(dumping->dump->threads, struct dumped_thread,
				     look - (const struct look *)(void *)dumping->looks->data)
		    : NULL;
}

static const char *describe_socket(struct dumping *dumping, pid_t pid, const char *link)
{
	if (dumping->sockets_pid != pid) {
		g_clear_pointer(&dumping->sockets, g_hash_table_unref);
		dumping->sockets = sockets_of(PROC, dumping->sockets_pid = pid);
	}
	return g_hash_table_lookup(dumping->sockets, link);
}

static const char *find_target(struct dumping *dumping, const struct look *look)
{
	g_autoptr(GArray) fds = descriptors_of(look);
	g_autofree char *path = path_argument_of(look);
	g_autoptr(GString) text = g_string_new(path);

	for (guint i = 0; i < MIN(fds->len, NAMED_TARGETS); i++) {
		g_autofree char *link = descriptor_target(look, g_array_index(fds, int, i));
		const char *socket = link && g_str_has_prefix(link, "socket:")
					     ? describe_socket(dumping, look->pid, link)
					     : NULL;

		if (link)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "",
					       socket ? socket : link);
	}
	if (fds->len > NAMED_TARGETS)
		g_string_append(text, " and more");
	return intern(dumping, text->str);
}

/* What it reads may change once the thread runs, so this follows the look at once. */
static void describe(struct dumping *dumping, const struct look *look, struct dumped_thread *thread)
{
	char text[128] = "";

	if (!*look->name)
		task_file_read(look->pid, look->tid, "comm", text, sizeof text);
	thread->name = intern(dumping, *look->name ? look->name : g_strchomp(text));
	thread->name = thread->name ? thread->name : "";
	thread->state = look->state;
	thread->target = find_target(dumping, look);
	if (look_is_asleep(look) &&
	    (look->state == THREAD_UNINTERRUPTIBLE || look->call.number == NO_SYSCALL) &&
	    task_file_read(look->pid, look->tid, "wchan", text, sizeof text) &&
	    strcmp(text, "0") != 0)
		thread->kernel = intern(dumping, text);
}

static void add_process(struct dumping *dumping, pid_t pid)
{
	g_autoptr(GArray) tids = proc_list_threads(PROC, pid);
	g_autofree char *command = command_line_read(pid, dumping->options->keeps_arguments);

	for (guint i = 0; i < tids->len; i++) {
		struct look look = { .pid = pid, .tid = g_array_index(tids, pid_t, i) };
		struct dumped_thread thread = { .pid = (uint32_t)pid,
						.tid = (uint32_t)look.tid,
						.command = intern(dumping, command) };

		if (!look_take(&look, dumping->looking))
			continue;
		describe(dumping, &look, &thread);
		g_array_append_val(dumping->looks, look);
		g_array_append_val(dumping->dump->threads, thread);
	}
}

static void stack_free(void *pointer)
{
	struct dumped_stack *stack = pointer;

	g_array_unref(stack->frames);
	g_free(stack);
}

static struct dumped_stack *copy_stack(const struct dumping *dumping, const struct profile *profile,
				       uint32_t id)
{
	const struct sequence *locations = sequences_get(profile->stacks, id);
	const struct names *names = profile->names;
	enum unwind_end end = profile_stack_end(profile, id);
	struct dumped_stack *stack = g_new0(struct dumped_stack, 1);

	stack->frames = g_array_new(false, false, sizeof(struct dumped_frame));
	stack->cut = unwind_end_is_cut(end) ? unwind_end_text(end) : NULL;
	for (const uint32_t *at = locations->items; at < locations->items + locations->length;
	     at++) {
		for (uint32_t i = names->first_frame[*at]; i < names->first_frame[*at + 1]; i++) {
			const struct function *function = names_shown_function(names, i);
			struct dumped_frame frame = { .name = intern(dumping, function->name),
						      .object = intern(dumping,
								       function->object->name) };

			if (strcmp(function->name, NO_STACK_NAME) != 0)
				g_array_append_val(stack->frames, frame);
		}
	}
	g_ptr_array_add(dumping->dump->stacks, stack);
	return stack;
}

/* Gives the threads in that state, asleep or not, the stack of their first row. */
static void take_stacks(const struct dumping *dumping, const struct profile *profile, bool asleep)
{
	g_autofree struct dumped_stack **copies =
		g_new0(struct dumped_stack *, profile->stacks->count);

	for (uint32_t row = 0; row < profile->samples.count; row++) {
		const struct event *event = &profile->events[profile->samples.event[row]];
		struct dumped_thread *thread =
			thread_of(dumping, profile_row_task(profile, row)->tid);
		uint32_t id = profile->samples.stack[row];
		const char *syscall = profile_row_label(profile, row, EVENT_HAS_SYSCALL);

		if (!thread || thread->stack || !(asleep ? event->waiting : event->on_cpu) ||
		    asleep == (thread->state == THREAD_RUNNABLE))
			continue;
		copies[id] = copies[id] ? copies[id] : copy_stack(dumping, profile, id);
		thread->stack = copies[id]->frames->len ? copies[id] : NULL;
		thread->syscall = syscall && *syscall != '[' ? intern(dumping, syscall) : NULL;
	}
}

/* One that gets no sample has most likely fallen asleep. */
static void sample_running_threads(struct dumping *dumping)
{
	g_autoptr(GString) pids = g_string_new(NULL);
	SCOPED(short_recording) recording = { 0 };
	g_autoptr(GError) error = NULL;
	struct look *looks = (void *)dumping->looks->data;
	unsigned count = 0;

	for (pid_t i = 0, last = 0; i < (pid_t)dumping->looks->len; i++) {
		count += !look_is_asleep(&looks[i]);
		if (!look_is_asleep(&looks[i]) && looks[i].pid != last &&
		    !proc_has_ended(PROC, looks[i].pid))
			g_string_append_printf(pids, "%s%d", pids->len ? "," : "",
					       last = looks[i].pid);
	}
	if (!pids->len)
		return;
	if (short_recording_take(&recording, pids->str, count, dumping->options->load, &error))
		take_stacks(dumping, recording.profile, false);
	else
		g_ptr_array_add(
			dumping->dump->notices,
			g_strconcat("running threads have no stacks: ", error->message, NULL));
	for (struct look *look = looks; look < looks + dumping->looks->len; look++) {
		struct dumped_thread *thread = thread_of(dumping, (uint32_t)look->tid);

		if (!look_is_asleep(look) && !thread->stack && look_take(look, dumping->looking))
			describe(dumping, look, thread);
	}
}

static void add_deadlock(const struct dumping *dumping, struct dumped_thread *thread)
{
	GArray *cycle = g_array_new(false, false, sizeof(uint32_t));

	for (; thread && !thread->in_deadlock; thread = thread_of(dumping, thread->waits_for)) {
		thread->in_deadlock = true;
		g_array_append_val(cycle, thread->tid);
	}
	g_ptr_array_add(dumping->dump->deadlocks, cycle);
}

static void find_blockers(const struct dumping *dumping)
{
	static const char *const waits[] = { [BLOCKER_MUTEX_OWNER] = "a mutex held by",
					     [BLOCKER_JOINED_THREAD] = "the end of thread",
					     [BLOCKER_CHILD] = "its child",
					     [BLOCKER_INTERPRETER_LOCK] = "the GIL, held by" };
	static const char *const unnamed_waits[G_N_ELEMENTS(waits)] = {
		[BLOCKER_CHILD] = "one of its children", [BLOCKER_INTERPRETER_LOCK] = "the GIL"
	};
	struct look *first = (void *)dumping->looks->data, *end = first + dumping->looks->len;

	for (struct look *look = first; look < end; look++) {
		struct dumped_thread *thread = thread_of(dumping, (uint32_t)look->tid);

		blocker_follow(look, dumping->by_tid);
		thread->waits_for = (uint32_t)look->blocker.tid;
		thread->wait = (thread->waits_for ? waits : unnamed_waits)[look->blocker.kind];
	}
	for (const struct look *look = first; look < end; look++)
		if (look->in_deadlock && !thread_of(dumping, (uint32_t)look->tid)->in_deadlock)
			add_deadlock(dumping, thread_of(dumping, (uint32_t)look->tid));
}

static bool list_processes(struct dumping *dumping, GError **error)
{
	if (!proc_parse_pids(dumping->options->pids, dumping->pids, error))
		return false;

	g_autoptr(GArray) roots = dumping->pids;

	dumping->pids = dumping->options->no_children ? g_array_ref(roots)
						      : proc_list_tree(PROC, roots, getpid());
	return true;
}

struct thread_dump *thread_dump_take(const struct thread_dump_options *options, GError **error)
{
	OWNED(thread_dump) *dump = g_new(struct thread_dump, 1);
	GString *functions = g_string_new(NULL);
	SCOPED(dumping)
	dumping = { .options = options,
		    .dump = dump,
		    .pids = g_array_new(false, false, sizeof(pid_t)),
		    .looks = g_array_new(false, false, sizeof(struct look)),
		    .by_tid = g_hash_table_new(NULL, NULL),
		    .looking = { .stack_size = LARGEST_STACK_COPY,
				 .pythons = pythons_new(functions) },
		    .functions = functions };
	bool is_refused = false;

	*dump = (struct thread_dump){
		.threads = g_array_new(false, false, sizeof(struct dumped_thread)),
		.deadlocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.notices = g_ptr_array_new_with_free_func(g_free),
		.stacks = g_ptr_array_new_with_free_func(stack_free),
		.strings = g_string_chunk_new(4096),
	};
	if (!list_processes(&dumping, error))
		return NULL;
	for (guint i = 0; i < dumping.pids->len; i++)
		add_process(&dumping, g_array_index(dumping.pids, pid_t, i));
	for (guint i = 0; i < dumping.looks->len; i++) {
		struct look *look = &g_array_index(dumping.looks, struct look, i);

		g_hash_table_insert(dumping.by_tid, GINT_TO_POINTER(look->tid), look);
		is_refused |= look->is_refused;
	}
	if (is_refused)
		g_ptr_array_add(dump->notices, g_strconcat("sleeping threads have no stacks: ",
							   advice_for_looks(), NULL));
	sample_running_threads(&dumping);
	find_blockers(&dumping);

	OWNED(profile) *profile =
		profile_of_sleepers(dumping.pids, dumping.looks, functions, options->load, error);

	if (!profile)
		return NULL;
	take_stacks(&dumping, profile, true);
	return g_steal_pointer(&dump);
}

void thread_dump_free(struct thread_dump *dump)
{
	g_array_unref(dump->threads);
	g_ptr_array_unref(dump->deadlocks);
	g_ptr_array_unref(dump->notices);
	g_ptr_array_unref(dump->stacks);
	g_string_chunk_free(dump->strings);
	g_free(dump);
}
