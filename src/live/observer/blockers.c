#include "live/observer/blockers.h"

#include "base/text.h"
#include "live/observer/descriptors.h"
#include "live/proc/processes.h"
#include "live/timer_signal.h"

#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LONGEST_CYCLE = 64,
	EXAMINED_CHILDREN = 32,
	CONTENDED = 2,
	MUTEX_FLAGS = 0x3f3, /* its type, and whether it is robust, shared and so on */
};

/* The start of glibc's pthread_mutex_t. Other libraries do not store the owner. */
struct glibc_mutex {
	uint32_t lock, count;
	pid_t owner;
#if __SIZEOF_POINTER__ == 8
	uint32_t users, kind;
#else
	uint32_t kind, users;
#endif
};

static bool shares_our_ids(const struct look *look)
{
	struct stat ours, theirs;

	return stat(PROC "/self/ns/pid", &ours) != 0 ||
	       (stat(text_printf(PROC "/%d/ns/pid", look->tid).text, &theirs) == 0 &&
		ours.st_ino == theirs.st_ino);
}

/* The id that a task has in its own PID namespace; 0 if it is gone. */
static pid_t inner_id(pid_t id)
{
	struct task_status status;

	return proc_read_status(id, &status) ? status.inner_tid : 0;
}

pid_t look_inner_tid(const struct look *look)
{
	return shares_our_ids(look) ? look->tid : inner_id(look->tid);
}

/* Takes the candidates over. 0 if none of them is known by that id to the thread. */
static pid_t find_among(const struct look *look, GArray *candidates, pid_t id)
{
	g_autoptr(GArray) ids = candidates;
	bool is_ours = shares_our_ids(look);

	for (guint i = 0; i < ids->len; i++) {
		pid_t candidate = g_array_index(ids, pid_t, i);

		if ((is_ours ? candidate : inner_id(candidate)) == id)
			return candidate;
	}
	return 0;
}

/* A futex that is not private may lie in memory that other processes share. */
static pid_t find_thread(const struct look *look, pid_t id, bool in_any_process)
{
	char name[32];

	if (id <= 0)
		return 0;
	if (!shares_our_ids(look))
		return find_among(look, proc_list_threads(PROC, look->pid), id);
	return task_file_read(in_any_process ? id : look->pid, id, "comm", name, sizeof name) ? id
											      : 0;
}

/* Not every futex is a mutex, so all fields must be those of one that is held and waited for. */
static bool is_held_mutex(const struct glibc_mutex *mutex, int operation, uint32_t value)
{
	bool names_owner = mutex->lock & FUTEX_WAITERS &&
			   (mutex->lock & FUTEX_TID_MASK) == (uint32_t)mutex->owner;

	return mutex->users && mutex->users < FUTEX_TID_MASK &&
	       !(mutex->kind & ~(uint32_t)MUTEX_FLAGS) &&
	       (operation == FUTEX_LOCK_PI
			? names_owner
			: mutex->lock == value && (names_owner || value == CONTENDED));
}

static struct blocker find_by_futex(const struct look *look)
{
	int operation = (int)look->call.arguments[1] & FUTEX_CMD_MASK;
	bool is_shared = !(look->call.arguments[1] & FUTEX_PRIVATE_FLAG);
	uint32_t value = (uint32_t)look->call.arguments[2];
	struct blocker blocker = { .is_only = !look->call.arguments[3] };
	struct glibc_mutex mutex = { 0 };

	if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET && operation != FUTEX_LOCK_PI)
		return (struct blocker){ 0 };
	look_read_memory(look, look->call.arguments[0], &mutex, sizeof mutex);
	if (is_held_mutex(&mutex, operation, value)) {
		blocker.kind = BLOCKER_MUTEX_OWNER;
		blocker.tid = find_thread(look, mutex.owner, is_shared);
	} else if (is_shared && mutex.lock == value && value > CONTENDED) {
		/* The kernel clears a thread's id when it ends, and that word is what a join waits
		 * on. */
		blocker.kind = BLOCKER_JOINED_THREAD;
		blocker.tid = find_thread(look, (pid_t)value, false);
	}
	return blocker.tid ? blocker : (struct blocker){ 0 };
}

/* `wanted` is not positive for any child. */
static struct blocker find_child(const struct look *look, pid_t wanted)
{
	GArray *children = proc_list_children(look->pid, look->tid);
	pid_t only = children->len == 1 ? g_array_index(children, pid_t, 0) : 0;
	pid_t named = find_among(look, children, wanted);

	return (struct blocker){ BLOCKER_CHILD, wanted > 0 ? named : only, .is_only = named };
}

static bool has_child_writing_to(const GArray *children, const char *pipe)
{
	for (guint i = 0; i < MIN(children->len, EXAMINED_CHILDREN); i++) {
		for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
			g_autofree char *target = descriptor_target(
				&(struct look){ .tid = g_array_index(children, pid_t, i) }, fd);

			if (g_strcmp0(target, pipe) == 0)
				return true;
		}
	}
	return false;
}

/* Children inherit a parent's output, but it is the reader that holds up a write. */
static bool is_output(const struct look *look, int fd)
{
	return fd == STDOUT_FILENO || fd == STDERR_FILENO || look->call.number == SYS_write ||
	       look->call.number == SYS_writev;
}

/* For a child's output, as a shell does with $(...); or on make's job server. */
static bool waits_on_pipe_of_child(const struct look *look)
{
	g_autoptr(GArray) fds = descriptors_of(look);
	g_autoptr(GArray) children = fds->len ? proc_list_children(look->pid, look->tid) : NULL;

	for (guint i = 0; i < fds->len && children->len; i++) {
		int fd = g_array_index(fds, int, i);
		g_autofree char *target = descriptor_target(look, fd);

		if (!target || !g_str_has_prefix(target, "pipe:") || is_output(look, fd))
			return false;
		if ((fd > STDERR_FILENO && g_str_has_suffix(look->name, "make")) ||
		    has_child_writing_to(children, target))
			return true;
	}
	return false;
}

static bool starts_child(const struct look *look)
{
#ifdef SYS_vfork
	if (look->call.number == SYS_vfork)
		return true;
#endif
	return look->call.number == SYS_clone || look->call.number == SYS_clone3;
}

struct blocker blocker_find(const struct look *look)
{
	if (!look_has_our_calls(look) || look->state == THREAD_STOPPED)
		return (struct blocker){ 0 };
	if (look->waits_for_interpreter)
		return (struct blocker){ .kind = BLOCKER_INTERPRETER_LOCK,
					 .tid = find_thread(look, look->interpreter_holder,
							    false) };
	if (look->call.number == SYS_futex)
		return find_by_futex(look);
	if (look->call.number == SYS_wait4)
		return find_child(look, (pid_t)look->call.arguments[0]);
	if (look->call.number == SYS_waitid)
		return find_child(look, look->call.arguments[0] == P_PID
						? (pid_t)look->call.arguments[1]
						: 0);
	if (!starts_child(look) && look->call.number != SYS_rt_sigsuspend &&
	    !waits_on_pipe_of_child(look))
		return (struct blocker){ 0 };

	g_autoptr(GArray) children = proc_list_children(look->pid, look->tid);

	return children->len ? find_child(look, 0) : (struct blocker){ 0 };
}

static bool is_only_thread(const struct look *look)
{
	struct task_state task;

	return proc_read_task(PROC, look->pid, look->tid, &task) && task.thread_count == 1;
}

/* A wait for a child takes no timeout, so programs end it with a timer's signal. Ours end none. */
static bool may_have_timer(const struct look *look)
{
	g_autofree char *timers = read_text(PROC "/%d/timers", look->pid);
	struct task_status status;

	return !proc_read_status(look->pid, &status) || !status.has_signals ||
	       status.caught & signal_bit(SIGALRM) ||
	       (timers && g_regex_match_simple("^signal: (?!" G_STRINGIFY(TIMER_SIGNAL) "/)",
					       timers, G_REGEX_MULTILINE, 0));
}

/* A mutex can change hands while one of its waiters sleeps on. */
static struct look *next_in_cycle(struct look *look, GHashTable *looks)
{
	if (look->state != THREAD_SLEEPING || look->is_refused)
		return NULL;
	look->blocker = blocker_find(look);

	struct look *next = g_hash_table_lookup(looks, GINT_TO_POINTER(look->blocker.tid));

	/* Another thread may end the child, or unlock a mutex that serves as a semaphore. */
	if (!look->blocker.is_only || !next ||
	    ((next == look || look->blocker.kind == BLOCKER_CHILD) && !is_only_thread(next)) ||
	    (look->blocker.kind == BLOCKER_CHILD &&
	     (!is_only_thread(look) || may_have_timer(look))))
		return NULL;
	return next;
}

static bool has_stood_still(const struct look *look)
{
	struct run_counts now;

	return run_counts_read(look->pid, look->tid, &now) &&
	       run_counts_stand_still(look->counts, now);
}

void blocker_follow(struct look *look, GHashTable *looks)
{
	struct look *cycle[LONGEST_CYCLE], *next = look;
	size_t length = 0;

	if (look->call.number != SYS_futex && look->blocker.kind == BLOCKER_UNKNOWN)
		return;
	do
		cycle[length++] = next;
	while ((next = next_in_cycle(next, looks)) && next != look && length < LONGEST_CYCLE);
	look->in_deadlock = next == look;
	for (size_t i = 0; i < length && look->in_deadlock; i++)
		look->in_deadlock = has_stood_still(cycle[i]);
}
