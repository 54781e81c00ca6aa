/* The sampler that needs no perf events: it traces the targets, and takes their timers' signals. */
#include "base/clock.h"
#include "base/text.h"
#include "format/feed.h"
#include "live/child.h"
#include "live/deep_stacks.h"
#include "live/group_signals.h"
#include "live/header.h"
#include "live/proc/listing.h"
#include "live/registers.h"
#include "live/sampling_words.h"
#include "live/timer/link.h"
#include "live/timer/stack_copy.h"
#include "live/unsampled.h"
#include "symbols/held_files.h"

#include <errno.h>
#include <time.h>

enum {
	PENDING_SAMPLES = 8,
	CATCHING_UP_US = 10000,
};

struct timer_sampler {
	struct sampler sampler;
	GArray *attrs;
	struct recording *header;
	struct tracer_link link;
	pthread_t reader;
	bool has_reader;

	GString *round;
	struct listing listing; /* into that */
	uint64_t round_ns;
	struct unsampled unsampled;
};

static struct timer_sampler *timer_of(struct sampler *sampler)
{
	return (struct timer_sampler *)sampler;
}

static const char *unknown_word(const struct recorder_options *options)
{
	SCOPED(sampling_words) words;
	const char *word = sampling_words_init(&words, options);

	for (guint i = 0; i < words.events->len && !word; i++)
		if (strcmp(words.events->pdata[i], "cpu-clock") != 0)
			word = "events other than cpu-clock";
	return word                     ? word
	       : options->whole_machine ? "-a"
	       : options->syscalls      ? "--syscalls"
	       : words.period           ? "-c"
					: NULL;
}

static void describe(struct sampler *sampler, const struct tracer_setup *setup)
{
	const struct sampler_request *request = &sampler->request;
	g_autofree char *refusal =
		request->permissions.refusal
			? explain_refusal(&request->permissions, TARGET_OWN, false, 0)
			: g_strdup("--sampler kernel has them");

	g_string_printf(sampler->description, "recording cpu-clock at %u Hz with timers",
			(unsigned)(NS_PER_SECOND / setup->period_ns));
	sampler_add_limitation(sampler, "there are no kernel frames%s or rates above %u Hz: %s",
			       request->options->waits ? ", exact waits" : "",
			       (unsigned)(NS_PER_SECOND / setup->tick_ns), refusal);
}

static void prepare_event(struct timer_sampler *timer, struct tracer_setup *setup)
{
	struct attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.name = (char *)"cpu-clock",
		.sample_period = setup->period_ns,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | STACK_COPY_FIELDS,
		.flags = ATTR_BIT(ATTR_SAMPLE_ID_ALL) | ATTR_BIT(ATTR_USE_CLOCKID) |
			 ATTR_BIT(ATTR_EXCLUDE_CALLCHAIN_KERNEL) | ATTR_BIT(ATTR_MMAP) |
			 ATTR_BIT(ATTR_MMAP2) | ATTR_BIT(ATTR_COMM) | ATTR_BIT(ATTR_COMM_EXEC) |
			 ATTR_BIT(ATTR_TASK) | ATTR_BIT(ATTR_BUILD_ID),
		.clockid = CLOCK_MONOTONIC,
		.sample_regs_user = UNWIND_REGISTERS,
		.sample_stack_user = USUAL_STACK_COPY,
	};

	timer->attrs = g_array_append_val(g_array_new(false, false, sizeof attr), attr);
	timer->header = header_open(timer->attrs);
	timer->unsampled = (struct unsampled){ .attrs = timer->header->attrs,
					       .period_ns = attr.sample_period };
	setup->attr = timer->header->attrs;
}

static void add_header(struct timer_sampler *timer)
{
	const struct sampler_request *request = &timer->sampler.request;

	timer->round = g_string_new(NULL);
	header_add_events(timer->attrs, timer->round);
	header_add_features(request->clock_offset_ns, timer->round);
	listing_init(&timer->listing, timer->round, timer->header->attrs, "");
	if (request->target == TARGET_OWN)
		listing_add_name(&timer->listing, request->command->pid);
}

/* A mapped file is read and opened at once, before it can be deleted. */
static void take_mapping(struct timer_sampler *timer, struct record_body body)
{
	timer->listing.origin = body.origin;
	held_files_add(timer->sampler.request.held_files,
		       (struct mmap_record[]){ listing_add_code(&timer->listing, body.mmap,
								(pid_t)body.mmap.tid) });
}

static void take_records(struct timer_sampler *timer, struct bytes records)
{
	struct observer *observer = timer->sampler.request.observer;
	struct record_body body;

	for (struct record record = { 0 }; feed_next_record(records, &record);) {
		if (record.type == PERF_RECORD_MMAP2 &&
		    record_decode(timer->header, &record, &body))
			take_mapping(timer, body);
		else
			text_append(timer->round, record.bytes, record.size);
		if (record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC)
			listing_forget_files(&timer->listing);
		if (observer && timer->has_reader)
			observer_note(observer, &record);
	}
}

static void end_round(struct timer_sampler *timer, uint64_t time_ns,
		      const struct tracer_totals *totals, bool is_last)
{
	struct sampler *sampler = &timer->sampler;
	int64_t offset_ns = sampler->request.clock_offset_ns;
	/* Samples at ticks scatter around the truth, and what is added cannot be taken back. */
	uint64_t pending_ns = is_last ? 0
				      : totals->pending_ns +
						totals->sampled_ns / TIMER_SCATTER_PARTS +
						PENDING_SAMPLES * timer->unsampled.period_ns;
	uint64_t start_ns = (uint64_t)(1000 * sampler->started_us - offset_ns);
	uint64_t stop_ns = (uint64_t)(1000 * sampler->stopped_us - offset_ns);

	unsampled_catch_up(&timer->unsampled, timer->round, totals->cpu_ns,
			   totals->sampled_ns + pending_ns, MAX(timer->round_ns + 1, start_ns),
			   sampler->stopped_us ? MIN(stop_ns, time_ns) : time_ns);
	(void)!record_encode(NULL, &(struct record_body){ .type = RECORD_FINISHED_ROUND },
			     (struct packer){ .out = timer->round });

	size_t size = timer->round->len;
	g_autoptr(GBytes) round = g_string_free_to_bytes(timer->round);

	timer->listing.out = timer->round = g_string_sized_new(size);
	listing_forget_files(&timer->listing);
	timer->round_ns = time_ns;
	arrivals_add_settled(sampler->arrivals, round, g_get_monotonic_time());
	sampler->cpu_ns = totals->cpu_ns;
	sampler->flushed_us = ((int64_t)time_ns + offset_ns) / 1000;
	sampler->unrecorded = totals->unrecorded;
	sampler->unrecorded_cause = totals->unrecorded_cause;
	sampler->left_out_threads = totals->left_out_threads;
	sampler->run_flags |= totals->run_flags;
}

/* Returns its kind, or -1 if the tracer has ended. `refusal` may be NULL once it was ready. */
static int take_message(struct timer_sampler *timer, char **refusal)
{
	g_autoptr(GBytes) payload = tracer_link_receive(&timer->link, true);
	struct message_header header = timer->link.header;
	struct bytes bytes = { 0 };

	if (!payload)
		return -1;
	bytes.data = g_bytes_get_data(payload, &bytes.size);
	if (header.kind == MESSAGE_RECORDS)
		take_records(timer, bytes);
	else if (header.kind == MESSAGE_DEEP_STACK)
		deep_stacks_add(timer->sampler.request.deep_stacks, header.time_ns,
				g_steal_pointer(&payload));
	else if (header.kind == MESSAGE_REFUSAL && refusal)
		*refusal = g_strdup((const char *)bytes.data);
	else if (header.kind == MESSAGE_ROUND || header.kind == MESSAGE_LAST_ROUND)
		end_round(timer, header.time_ns, (const void *)bytes.data,
			  header.kind == MESSAGE_LAST_ROUND);
	return (int)header.kind;
}

static void *read_messages(void *argument)
{
	struct timer_sampler *timer = argument;
	struct sampler *sampler = &timer->sampler;
	int kind;

	block_interrupts();
	while ((kind = take_message(timer, NULL)) >= 0 && kind != MESSAGE_LAST_ROUND)
		while (!sampler->stopped_us && (arrivals_are_full(sampler->arrivals) ||
						deep_stacks_are_full(sampler->request.deep_stacks)))
			g_usleep(CATCHING_UP_US);
	if (kind < 0)
		sampler->failure = g_strdup("the tracer was killed");
	sampler->ran_out = kind >= 0 && !sampler->stopped_us;
	sampler_end(sampler);
	return NULL;
}

/* NULL, or why it does not trace. */
static char *start_tracer(struct timer_sampler *timer, struct tracer_setup setup)
{
	char *refusal = NULL;
	int kind;

	if (!tracer_link_start(&timer->link, setup))
		return g_strdup(g_strerror(errno));
	tracer_link_request(&timer->link, TRACER_GO_ON);
	while ((kind = take_message(timer, &refusal)) >= 0 && kind != MESSAGE_READY && !refusal)
		continue;
	return kind < 0 ? g_strdup("a seccomp filter kills a process for ptrace or timer_create")
			: refusal;
}

static bool refuse(const struct sampler *sampler, const char *cause, GError **error)
{
	const struct permissions *permissions = &sampler->request.permissions;
	g_autofree char *first =
		permissions->refusal ? explain_refusal(permissions, TARGET_OWN, false, 0) : NULL;

	return error_set(error, ERROR_IO, "%s%sthe timer sampler cannot record this%s: %s",
			 first ? first : "", first ? ", and " : "", first ? " either" : "", cause);
}

static bool start(struct sampler *sampler, GError **error)
{
	struct timer_sampler *timer = timer_of(sampler);
	struct timer_support support = timer_support_find();
	struct tracer_setup setup = { .request = &sampler->request,
				      .tick_ns = support.tick_ns,
				      .period_ns = timer_period_ns(
					      support, sampler->request.options->frequency) };
	g_autofree char *cause = support.refusal;

	if (cause)
		return refuse(sampler, cause, error);
	prepare_event(timer, &setup);
	add_header(timer);
	cause = start_tracer(timer, setup);
	if (cause)
		return refuse(sampler, cause, error);
	describe(sampler, &setup);
	sampler->copies_stacks = true;
	sampler->begins_at_exec = sampler->request.target == TARGET_OWN;
	sampler->run_flags = RUN_BY_TIMERS | RUN_COUNTS_UNSAMPLED;
	timer->has_reader = true;

	int failure = pthread_create(&timer->reader, NULL, read_messages, timer);

	if (failure)
		timer->has_reader = false;
	return !failure ||
	       error_set(error, ERROR_IO, "cannot start to record: %s", g_strerror(failure));
}

static void begin(struct sampler *sampler)
{
	sampler->started_us = g_get_monotonic_time();
	tracer_link_request(&timer_of(sampler)->link, TRACER_GO_ON);
}

static void stop(struct sampler *sampler)
{
	tracer_link_stop(&timer_of(sampler)->link);
}

static void fini(struct sampler *sampler)
{
	struct timer_sampler *timer = timer_of(sampler);

	if (timer->link.tracer > 0)
		sampler_stop(sampler);
	if (timer->has_reader)
		pthread_join(timer->reader, NULL);
	tracer_link_fini(&timer->link);
	if (timer->round) {
		listing_fini(&timer->listing);
		g_string_free(timer->round, true);
	}
	g_clear_pointer(&timer->header, recording_free);
	g_clear_pointer(&timer->attrs, g_array_unref);
}

const struct sampler_kind timer_sampler = {
	.name = "timer",
	.size = sizeof(struct timer_sampler),
	.unknown_word = unknown_word,
	.start = start,
	.begin = begin,
	.stop = stop,
	.fini = fini,
};
