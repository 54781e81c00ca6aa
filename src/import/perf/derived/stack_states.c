#include "import/perf/derived/stack_states.h"

enum {
	EXAMINED_FRAMES = 10 /* from the scheduler outwards */
};

/* Starts of names. Killable waits count as uninterruptible, as they do in ps. */
static const char *const uninterruptible[] = {
	"io_schedule",
	"folio_wait_bit",
	"wait_on_page_bit",
	"bit_wait",
	"rpc_wait_bit",
	"percpu_rwsem_wait",
	"rwsem_down_",
	"__mutex_lock_slowpath",
	"__mutex_lock_killable",
	"wait_for_completion",
	"wait_for_common",
	"jbd2_log_wait_commit",
	"wait_transaction_locked",
	"msleep",
	"schedule_timeout_uninterruptible",
	"schedule_timeout_killable",
	"synchronize_rcu",
	NULL,
};

static const char *const sleeping[] = {
	"do_nanosleep",
	"futex_wait",
	"futex_do_wait",
	"ep_poll",
	"do_epoll_wait",
	"do_select",
	"do_poll",
	"do_sys_poll",
	"pipe_read",
	"pipe_write",
	"anon_pipe_",
	"pipe_wait",
	"wait_for_partner",
	"do_wait",
	"sk_wait_data",
	"inet_csk_accept",
	"__skb_wait_for_more_packets",
	"unix_stream_",
	"sigsuspend",
	"do_sigtimedwait",
	"__do_sys_pause",
	"n_tty_read",
	"eventfd_read",
	"locks_lock_inode_wait",
	NULL,
};

static bool is_of_scheduler(const char *name)
{
	return strstr(name, "schedule") || g_str_has_prefix(name, "perf_") ||
	       g_str_has_prefix(name, "__perf_") || g_str_has_prefix(name, "finish_task_switch") ||
	       strcmp(name, "wait_woken") == 0;
}

struct stack_state state_of_stack(const struct profile *profile, uint32_t id)
{
	static const char *const for_child[] = { "kernel_wait", "wait_for_vfork_done", NULL };
	const struct sequence *stack = sequences_get(profile->stacks, id);
	struct stack_state found = { .is_known = true };
	bool is_at_scheduler = true;

	for (uint32_t i = 0; i < MIN(stack->length, EXAMINED_FRAMES); i++) {
		const struct function *function =
			names_function_at(profile->names, stack->items[i]);
		const char *name = function->name;

		if (!object_in_kernel(function->object))
			break;

		/* Further out, such a call may be held up by a lock or a page fault. */
		if (strstr(name, "_interruptible") ||
		    (is_at_scheduler && starts_with_any(name, sleeping)))
			found.state = THREAD_SLEEPING;
		else if (!found.state && starts_with_any(name, uninterruptible))
			found.state = THREAD_UNINTERRUPTIBLE;
		found.awaits_child |= starts_with_any(name, for_child) ||
				      strcmp(name, "do_wait") == 0 ||
				      (found.state && strcmp(name, "kernel_clone") == 0);
		is_at_scheduler &= is_of_scheduler(name);
	}
	return found;
}
