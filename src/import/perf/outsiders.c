/*
 * Seen from inside a PID namespace, every task outside it has id 0, like the idle task. A sample
 * of user code under that id shows that a run was recorded there. Its stacks then tell them apart.
 */
#include "import/perf/state.h"

enum owner {
	OWNER_UNSEEN,
	OWNER_IDLE_TASK,
	OWNER_OUTSIDER,
	OWNER_EITHER,
	OWNER_COUNT,
};

static const char *const thread_names[OWNER_COUNT] = {
	[OWNER_OUTSIDER] = "[outside]",
	[OWNER_EITHER] = "[outside or idle]",
};

/* The idle loop, and the places in which it waits, for samples without callers. */
static const char *const idle_prefixes[] = {
	"do_idle",          "cpu_startup_entry",   "cpu_idle_",  "cpuidle_enter", "default_idle",
	"arch_cpu_idle",    "cpu_do_idle",         "intel_idle", "acpi_idle_",    "acpi_safe_halt",
	"native_safe_halt", "pv_native_safe_halt", "mwait_idle", "poll_idle",
};

bool sample_ran_user_code(const struct sample *sample, uint16_t misc)
{
	for (size_t i = 0; i + 1 < sample->callchain.count; i++)
		if (words_get(sample->callchain, i) == (uint64_t)PERF_CONTEXT_USER)
			return words_get(sample->callchain, i + 1) - 1 < INT64_MAX;
	return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static bool is_idle_function(const struct function *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(idle_prefixes); i++)
		if (g_str_has_prefix(function->name, idle_prefixes[i]))
			return true;
	return false;
}

static enum owner owner_of_stack(const struct profile *profile, const struct sequence *stack)
{
	const struct function *function = NULL;

	for (uint32_t i = 0; i < stack->length; i++) {
		function = names_function_at(profile->names, stack->items[i]);
		if (is_idle_function(function))
			return OWNER_IDLE_TASK;
	}
	if (!function)
		return OWNER_EITHER;
	return !object_in_kernel(function->object) || (function->symbol && stack->length > 1)
		       ? OWNER_OUTSIDER
		       : OWNER_EITHER;
}

static uint32_t add_thread(struct profile *profile, uint32_t like, enum owner owner)
{
	struct sampled_thread thread = profile->threads[like];
	struct task task = profile->tasks[thread.task];

	task.name = task.process_name = thread.name = profile_intern(profile, thread_names[owner]);
	task.pid_use = task.tid_use = owner;
	thread.task = profile_add_task(profile, task);
	return profile_add_thread(profile, thread);
}

static void separate_in_source(struct profile *profile, const struct source *source,
			       uint8_t *owners)
{
	struct samples *samples = &profile->samples;
	uint32_t threads[OWNER_COUNT] = { 0 }; /* 0 is taken, so it stands for none yet */

	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		uint8_t *owner = &owners[samples->stack[row]];

		if (profile_row_task(profile, row)->tid != 0)
			continue;
		if (*owner == OWNER_UNSEEN)
			*owner = (uint8_t)owner_of_stack(
				profile, sequences_get(profile->stacks, samples->stack[row]));
		if (*owner == OWNER_IDLE_TASK)
			continue;
		profile->faults.hides_idle_time |= *owner == OWNER_EITHER;
		if (!threads[*owner])
			threads[*owner] = add_thread(profile, samples->thread[row], *owner);
		samples->thread[row] = threads[*owner];
	}
}

void outsiders_separate(const struct perf_import *import, struct profile *profile)
{
	g_autofree uint8_t *owners = NULL; /* by stack */

	for (guint i = 0; i < import->files->len; i++) {
		const struct perf_file *file = import->files->pdata[i];

		if (!file->run || !file->run->has_outsiders)
			continue;
		if (!owners)
			owners = big_new(uint8_t, profile->stacks->count);
		separate_in_source(profile, &profile->sources[file->source], owners);
	}
}
