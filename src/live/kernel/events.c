#include "live/kernel/events.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "live/registers.h"
#include "live/sampling_words.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

/* With --syscalls it needs no stack, since a span has that of its start. */
#define SYSCALL_END "raw_syscalls:sys_exit"

enum {
	MOST_EVENTS = 1024,
	SHORTEST_CLOCK_PERIOD_NS = 10000, /* the kernel's */
};

static bool is_clock(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static bool add_tracepoints(struct event_list *list, const char *pattern, GError **error)
{
	return (list->tracefs || (list->tracefs = tracefs_open(error))) &&
	       tracefs_find(list->tracefs, pattern, list->attrs, error);
}

static bool add_event(struct event_list *list, const struct permissions *permissions,
		      const char *name, GError **error)
{
	struct attr attr;

	if (!software_event_parse(name, &attr))
		return add_tracepoints(list, name, error);

	bool has_side = attr.flags, loses_kernel = !has_side && !permissions->samples_kernel;

	if (is_clock(&attr) && !has_side && list->clock == NO_ID)
		list->clock = list->attrs->len;
	attr.flags |= loses_kernel ? ATTR_BIT(ATTR_EXCLUDE_KERNEL) : 0;
	attr.name = g_strconcat(name, loses_kernel ? ":u" : "", NULL);
	g_array_append_val(list->attrs, attr);
	return true;
}

/* The fields of a tracepoint need more rights than its id. */
static bool add_wakeups(struct event_list *list, const struct permissions *permissions,
			GError **error)
{
	if (!add_tracepoints(list, "sched:sched_waking", error))
		return false;

	struct attr attr = *event_list_at(list, list->attrs->len - 1);

	attr.sample_type = PERF_SAMPLE_RAW;
	attr.flags = ATTR_BIT(ATTR_DISABLED);

	int fd = open_event(&attr, 0, -1);

	if (fd >= 0) {
		/* Closing a tracepoint's last event takes the kernel tens of milliseconds. */
		list->trial_event = fd;
		return true;
	}

	g_autofree char *reason = explain_refusal(permissions, TARGET_OWN, true, -fd);

	g_array_set_size(list->attrs, list->attrs->len - 1);
	return error_set(error, ERROR_IO, "%s", reason);
}

static void add_waits(struct event_list *list, struct sampler *sampler)
{
	const struct permissions *permissions = &sampler->request.permissions;
	g_autoptr(GError) cause = NULL;

	if (add_event(list, permissions, "context-switches", NULL) &&
	    !add_wakeups(list, permissions, &cause))
		sampler_add_limitation(sampler, "waits have no wakers: %s", cause->message);
}

static void note_user_space_only(struct sampler *sampler)
{
	g_autofree char *need = describe_need(&sampler->request.permissions, 1);

	sampler_add_limitation(sampler, "kernel frames %sare left out: they need %s",
			       sampler->request.options->waits ? "and exact waits " : "", need);
}

static unsigned choose_frequency(struct sampler *sampler, unsigned cpus)
{
	unsigned given = sampler->request.options->frequency;
	unsigned wanted = given ? given : default_frequency(cpus);
	int most = MIN(kernel_setting("perf_event_max_sample_rate"),
		       NS_PER_SECOND / SHORTEST_CLOCK_PERIOD_NS);

	if (most <= 0 || wanted <= (unsigned)most)
		return wanted;
	if (given != MAX_FREQUENCY)
		sampler_add_limitation(sampler,
				       "kernel.perf_event_max_sample_rate limits the rate");
	return (unsigned)most;
}

/* 0 for an event that is sampled at the frequency. As with perf, -F thins out a tracepoint. */
static uint64_t choose_period(const struct attr *attr, const struct recorder_options *options,
			      uint64_t given)
{
	if (given)
		return is_clock(attr) ? MAX(given, SHORTEST_CLOCK_PERIOD_NS) : given;
	return attr->type == PERF_TYPE_TRACEPOINT &&
	       (options->waits || options->syscalls || !options->frequency);
}

static void set_period(struct event_list *list, guint index, uint64_t period)
{
	struct attr *attr = event_list_at(list, index);

	attr->sample_period = period ? period : list->load.frequency;
	attr->flags |= period ? 0 : ATTR_BIT(ATTR_FREQ);
	list->load.has_bursts |= attr->type == PERF_TYPE_TRACEPOINT || (period && !is_clock(attr));
	if (period && index == list->clock)
		list->load.frequency = (unsigned)CLAMP(NS_PER_SECOND / period, 1, MAX_FREQUENCY);
}

/* With PERF_SAMPLE_PERIOD the kernel samples each occurrence, whatever the fixed period. */
static bool stores_period(const struct attr *attr)
{
	return attr_has_flag(attr, ATTR_FREQ) || is_clock(attr) || attr->sample_period == 1;
}

static void set_fields(struct event_list *list, guint index, const struct permissions *permissions,
		       bool has_syscalls)
{
	struct attr *attr = event_list_at(list, index);
	uint64_t id = index + 1;
	bool has_stack = !has_syscalls || strcmp(attr->name, SYSCALL_END) != 0;

	attr->sample_regs_user = list->load.copies_stacks ? UNWIND_REGISTERS : LINK_REGISTER;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_CALLCHAIN | (stores_period(attr) ? PERF_SAMPLE_PERIOD : 0) |
			    (list->attrs->len > 1 ? PERF_SAMPLE_IDENTIFIER : 0) |
			    (attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0) |
			    (attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0) |
			    (list->load.copies_stacks ? PERF_SAMPLE_STACK_USER : 0) |
			    (permissions->flags & ATTR_BIT(ATTR_CGROUP) ? PERF_SAMPLE_CGROUP : 0);
	if (!has_stack)
		attr->sample_type &= ~(PERF_SAMPLE_CALLCHAIN | STACK_COPY_FIELDS);
	attr->flags |= ATTR_BIT(ATTR_SAMPLE_ID_ALL) | ATTR_BIT(ATTR_USE_CLOCKID);
	/* Newer kernels refuse an ordinary user without this. */
	if (attr_has_flag(attr, ATTR_EXCLUDE_KERNEL))
		attr->flags |= ATTR_BIT(ATTR_EXCLUDE_CALLCHAIN_KERNEL);
	attr->clockid = CLOCK_MONOTONIC; /* that of jitdumps */
	attr->sample_max_stack = (uint16_t)MIN(kernel_setting("perf_event_max_stack"), UINT16_MAX);
	attr->ids = g_array_append_vals(g_array_new(false, false, sizeof id), &id, 1);
}

static const uint64_t side_record_flags = ATTR_BIT(ATTR_MMAP) | ATTR_BIT(ATTR_MMAP2) |
					  ATTR_BIT(ATTR_COMM) | ATTR_BIT(ATTR_COMM_EXEC) |
					  ATTR_BIT(ATTR_TASK) | ATTR_BIT(ATTR_CONTEXT_SWITCH) |
					  ATTR_BIT(ATTR_BUILD_ID) | ATTR_BIT(ATTR_CGROUP) |
					  ATTR_BIT(ATTR_NAMESPACES) | ATTR_BIT(ATTR_KSYMBOL);

/* The first event brings all records that are no samples. */
static void ask_for_side_records(struct event_list *list, const struct permissions *permissions)
{
	event_list_at(list, 0)->flags |=
		ATTR_BIT(ATTR_MMAP) | ATTR_BIT(ATTR_MMAP2) | ATTR_BIT(ATTR_COMM) |
		ATTR_BIT(ATTR_COMM_EXEC) | ATTR_BIT(ATTR_TASK) |
		(list->first_of_waits < list->attrs->len ? ATTR_BIT(ATTR_CONTEXT_SWITCH) : 0) |
		(permissions->flags &
		 (ATTR_BIT(ATTR_BUILD_ID) | ATTR_BIT(ATTR_CGROUP) | ATTR_BIT(ATTR_NAMESPACES))) |
		(permissions->samples_kernel ? permissions->flags & ATTR_BIT(ATTR_KSYMBOL) : 0);
}

bool event_list_init(struct event_list *list, struct sampler *sampler, unsigned cpus,
		     GError **error)
{
	const struct recorder_options *options = sampler->request.options;
	const struct permissions *permissions = &sampler->request.permissions;
	SCOPED(sampling_words) words;

	sampling_words_init(&words, options);
	*list = (struct event_list){
		.attrs = g_array_new(false, false, sizeof(struct attr)),
		.opened = g_array_new(false, false, sizeof(struct attr)),
		.clock = NO_ID,
		.load = { .cpus = cpus,
			  .frequency = choose_frequency(sampler, cpus),
			  .copies_stacks = words.copies_stacks && UNWIND_REGISTERS,
			  .copy_size = words.copy_size },
	};
	g_array_set_clear_func(list->attrs, (GDestroyNotify)attr_fini);

	if (options->syscalls) {
		g_ptr_array_add(words.events, g_strdup("raw_syscalls:sys_enter"));
		g_ptr_array_add(words.events, g_strdup(SYSCALL_END));
	}

	/* -c is not meant for the clock that these two add to the user's events. */
	bool adds_clock =
		(options->waits || options->syscalls) && words.events->len &&
		!g_ptr_array_find_with_equal_func(words.events, "cpu-clock", g_str_equal, NULL);

	if (words.period && options->frequency && !adds_clock)
		return error_set(error, ERROR_USAGE, "give either -F or -c");
	if (adds_clock || !words.events->len)
		g_ptr_array_insert(words.events, 0, g_strdup("cpu-clock"));
	for (guint i = 0; i < words.events->len; i++)
		if (!add_event(list, permissions, words.events->pdata[i], error))
			return false;
	if (list->attrs->len > MOST_EVENTS)
		return error_set(error, ERROR_USAGE, "%u events match; at most %d can be recorded",
				 list->attrs->len, MOST_EVENTS);
	list->first_of_waits = list->attrs->len;
	if (!permissions->samples_kernel)
		note_user_space_only(sampler);
	else if (options->waits)
		add_waits(list, sampler);
	for (guint i = 0; i < list->attrs->len; i++) {
		uint64_t given = i >= list->first_of_waits || (options->syscalls &&
							       i + 2 >= list->first_of_waits)
					 ? 1
				 : adds_clock && !i ? 0
						    : words.period;

		set_period(list, i, choose_period(event_list_at(list, i), options, given));
		set_fields(list, i, permissions, options->syscalls);
	}
	ask_for_side_records(list, permissions);
	return true;
}

bool can_record_wakeups(struct sampler *sampler)
{
	SCOPED(event_list) list = { .attrs = g_array_new(false, false, sizeof(struct attr)) };

	g_array_set_clear_func(list.attrs, (GDestroyNotify)attr_fini);
	if (sampler->request.permissions.samples_kernel)
		add_waits(&list, sampler);
	else
		note_user_space_only(sampler);
	return list.trial_event;
}

void event_list_fini(struct event_list *list)
{
	if (list->trial_event)
		close(list->trial_event);
	g_clear_pointer(&list->attrs, g_array_unref);
	g_clear_pointer(&list->opened, g_array_unref);
	g_clear_pointer(&list->tracefs, tracefs_free);
}

void event_list_fit(struct event_list *list, struct sampler *sampler, size_t ring_size)
{
	const struct attr *first = event_list_at(list, 0);
	uint32_t size = copy_size_for(list->load, ring_size);
	bool has_syscalls = sampler->request.options->syscalls;
	guint others = list->first_of_waits - 1 - (has_syscalls ? 2 : 0);

	for (guint i = 0; i < list->attrs->len; i++)
		if (attr_copies_stack(event_list_at(list, i)))
			event_list_at(list, i)->sample_stack_user = size;
	g_array_append_vals(list->opened, list->attrs->data, list->attrs->len);
	sampler->copies_stacks = list->load.copies_stacks;
	g_string_printf(sampler->description, "recording %s", first->name);
	if (attr_has_flag(first, ATTR_FREQ))
		g_string_append_printf(sampler->description, " at %" PRIu64 " Hz",
				       first->sample_period);
	if (others)
		g_string_append_printf(sampler->description, " and %u more", others);
	if (has_syscalls)
		g_string_append(sampler->description, ", with system calls");
	if (list->first_of_waits < list->attrs->len)
		g_string_append(sampler->description, ", with waits");
	if (size < MIN(USUAL_COPY, copy_size_for(list->load, wanted_ring_size(list->load))) ||
	    size < list->load.copy_size)
		sampler_add_limitation(sampler, "stacks are copied only up to %s: see ulimit -l",
				       text_bytes(size).text);
}

/* Its records have the first event's trailer. */
void event_list_open_side_records_apart(struct event_list *list)
{
	struct attr *first = &g_array_index(list->opened, struct attr, 0), idle = *first;

	first->flags &= ~side_record_flags;
	idle.type = PERF_TYPE_SOFTWARE;
	idle.config = PERF_COUNT_SW_DUMMY;
	idle.sample_type &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | STACK_COPY_FIELDS);
	idle.flags &= ~ATTR_BIT(ATTR_FREQ);
	g_array_append_val(list->opened, idle);
}
