/* From attrs to events. */
#include "import/perf/state.h"

enum {
	DEFAULT_CHAIN_LIMIT = 127
};

bool attr_counts_cpu_time(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK) &&
	       (!attr_has_flag(attr, ATTR_FREQ) ||
		(attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)));
}

/* These tracepoints report a duration as their count. */
static bool counts_nanoseconds(const struct attr *attr)
{
	return attr_counts_cpu_time(attr) || attr_holds_waits(attr) || attr_is_own(attr) ||
	       (attr->sample_type & PERF_SAMPLE_PERIOD &&
		g_str_has_prefix(attr->name, "sched:sched_stat_"));
}

static bool counts_on_cpu(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE
		       ? attr->config == PERF_COUNT_SW_CPU_CLOCK ||
				 attr->config == PERF_COUNT_SW_TASK_CLOCK
		       : attr->type == PERF_TYPE_HARDWARE &&
				 (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

static bool has_branch_call_stacks(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* Data addresses and sources are detected from samples: many events ask for them but get none. */
static unsigned traits_of(const struct attr *attr)
{
	uint64_t fields = attr->sample_type;
	bool call_stacks = has_branch_call_stacks(attr);

	return EVENT_HAS_THREADS |
	       (call_stacks || fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)
			? EVENT_HAS_CALLERS
			: 0) |
	       (fields & PERF_SAMPLE_CPU ? EVENT_HAS_CPU : 0) |
	       (fields & PERF_SAMPLE_CGROUP ? EVENT_HAS_CGROUP : 0) |
	       (fields & PERF_SAMPLE_BRANCH_STACK && !call_stacks ? EVENT_HAS_BRANCHES : 0) |
	       (fields & PERF_SAMPLE_WEIGHT_TYPE ? EVENT_HAS_LATENCY : 0) |
	       (attr->type == PERF_TYPE_TRACEPOINT ? EVENT_HAS_FIELDS : 0);
}

/* Chains that came from unwinding were never cut by the kernel. */
static unsigned chain_limit(const struct recording *recording, const struct attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->sample_type & PERF_SAMPLE_STACK_USER || attr->sample_stack_user ||
	    has_branch_call_stacks(attr) || attr_has_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER) ||
	    recording->quirks.unwound_chains)
		return 0;
	return attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_CHAIN_LIMIT;
}

bool events_add_recorded(struct profile *profile, struct perf_file *file)
{
	const struct recording *recording = file->records.recording;

	file->event_of_attr = g_renew(uint16_t, file->event_of_attr, recording->attr_count);
	for (; file->attr_count < recording->attr_count; file->attr_count++) {
		const struct attr *attr = &recording->attrs[file->attr_count];
		uint32_t event = profile_add_event(
			profile, file->source,
			(struct event){
				.name = attr->name,
				.unit = counts_nanoseconds(attr) ? UNIT_NANOSECONDS : UNIT_COUNT,
				.on_cpu = counts_on_cpu(attr),
				.helper = attr_is_own(attr),
				.is_estimate = attr_is_own(attr),
				.traits = traits_of(attr),
				.chain_limit = chain_limit(recording, attr),
			});

		if (event == NO_ID)
			return false;
		file->event_of_attr[file->attr_count] = (uint16_t)event;
	}
	return true;
}

uint32_t events_find(const struct perf_import *import, const struct profile *profile,
		     bool (*fits)(const struct attr *), bool must_have_samples)
{
	uint32_t found = NO_ID;

	for (guint i = 0; i < import->files->len; i++) {
		const struct perf_file *file = import->files->pdata[i];

		for (uint32_t attr = 0; attr < file->attr_count; attr++)
			if ((!must_have_samples ||
			     profile->events[file->event_of_attr[attr]].total.samples) &&
			    fits(&file->records.recording->attrs[attr]))
				found = MIN(found, file->event_of_attr[attr]);
	}
	return found;
}
