#include "analysis/keys/span_keys.h"

#include "analysis/keys/contexts.h"
#include "analysis/recipes.h"
#include "analysis/views/view_state.h"
#include "profile/spans.h"

static uint64_t code_context(struct key_reader *reader, uint32_t row)
{
	if (!reader->contexts)
		reader->contexts = contexts_new(reader->profile);
	return (uintptr_t)context_name(context_of_row(reader->contexts, row));
}

static uint64_t code_parallelism(struct key_reader *reader, uint32_t row)
{
	uint32_t running = profile_row_parallelism(reader->profile, row);

	/* A sample can fall just outside its own thread's switches. */
	return running == 0 && profile_row_task(reader->profile, row)->tid != 0 ? 1 : running;
}

static void label_parallelism(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	if (code == NO_ID) {
		g_string_append(reader->label, UNRECORDED_LABEL);
		return;
	}
	g_string_append_printf(reader->label, "%u", (unsigned)code);
	*value = (struct key_value){ .number = (int64_t)code, .is_number = true };
}

static uint64_t code_label(struct key_reader *reader, uint32_t row)
{
	const char *label = profile_row_label(reader->profile, row, reader->key.needs);

	return (uintptr_t)(label ? label : NO_LABEL);
}

static uint64_t code_state(struct key_reader *reader, uint32_t row)
{
	const struct event *event = &reader->profile->events[reader->profile->samples.event[row]];
	const struct row_link *link = profile_row_link(reader->profile, row);
	const char *name = !link                      ? "running"
			   : event_is_queueing(event) ? thread_state_name(THREAD_RUNNABLE)
			   : link->for_child          ? "child"
			   : link->for_lock           ? "lock"
						      : thread_state_name(link->state);

	return (uintptr_t)(name ? name : UNRECORDED_LABEL);
}

#define LABEL_KEY(trait, event, flags) \
	code_label, label_string, .needs = (trait), .event_stem = (event), .recipe = (flags), \
				  .yields_to_field = true

static const struct key keys[] = {
	{ { "context", "Context", "user, kernel, irq, softirq or idle" },
	  code_context,
	  label_string,
	  .yields_to_field = true },
	{ { "parallelism", "Parallelism", "how many threads were running" },
	  code_parallelism,
	  label_parallelism,
	  .needs = EVENT_HAS_PARALLELISM,
	  .recipe = WAITS_RECIPE },
	{ { "state", "State", "sleeping, uninterruptible, lock, child, runnable" },
	  code_state,
	  label_string,
	  .needs = EVENT_HAS_STATE,
	  .event_stem = "off-cpu",
	  .recipe = "perfdive record",
	  .yields_to_field = true },
	{ { "waker", "Waker", "thread that ended the wait" },
	  LABEL_KEY(EVENT_HAS_WAKER, "off-cpu", WAKEUP_RECIPE) },
	{ { "cpu_holder", "CPU holder", "thread that had the CPU meanwhile" },
	  LABEL_KEY(EVENT_HAS_CPU_HOLDER, "off-cpu", WAKEUP_RECIPE) },
	{ { "syscall", "System call", "its name" },
	  LABEL_KEY(EVENT_HAS_SYSCALL, "syscall", "perfdive record --syscalls") },
	{ { "errno", "Error", "how the system call failed" },
	  LABEL_KEY(EVENT_HAS_ERRNO, "syscall", "perfdive record --syscalls") },
	{ { "lock", "Lock", "kernel lock's name or address" },
	  LABEL_KEY(EVENT_HAS_LOCK, "lock-wait", LOCK_RECIPE) },
	{ { "lock_type", "Lock type", "lock type and access mode" },
	  LABEL_KEY(EVENT_HAS_LOCK_TYPE, "lock-wait", LOCK_RECIPE) },
	{ { "device", "Device", "block device" },
	  LABEL_KEY(EVENT_HAS_DEVICE, "block-io", BLOCK_RECIPE) },
	{ { "request", "Request", "read, write, flush or discard" },
	  LABEL_KEY(EVENT_HAS_REQUEST_TYPE, "block-io", BLOCK_RECIPE) },
	{ { "handler", "Handler", "interrupt's name" },
	  LABEL_KEY(EVENT_HAS_HANDLER, "irq", "sudo perfdive record -a -e 'irq:*'") },
};

const struct key *span_key_at(size_t index)
{
	return index < G_N_ELEMENTS(keys) ? &keys[index] : NULL;
}
