#include "live/kernel/python.h"

#include "base/clock.h"
#include "base/text.h"
#include "live/deep_stacks.h"
#include "live/python/process.h"
#include "live/timer/link.h"

#include <sys/epoll.h>

enum {
	/* The tracer tells its totals ten times a second. */
	LONGEST_DELAY_NS = 150000000,
	/* No ring holds a sample for so long. */
	FORGOTTEN_NS = 1000000000,
};

struct tracer_span {
	uint64_t from_ns, to_ns;
};

struct python_sampling {
	struct sampler *sampler;
	struct tracer_link link;
	unsigned cpus, frequency;
	bool is_awake, has_finished;

	GHashTable *spans; /* the last, by pid */
	GString *records;
	uint64_t sampled_ns, pending_ns;
};

static bool has_place(const struct sampler_request *request, const struct event_list *list)
{
	return !request->options->sampler && request->target != TARGET_MACHINE &&
	       list->clock != NO_ID && list->load.copies_stacks;
}

struct python_sampling *python_sampling_new(struct sampler *sampler, const struct event_list *list)
{
	if (!has_place(&sampler->request, list))
		return NULL;

	struct python_sampling *python = g_new(struct python_sampling, 1);
	struct timer_support support = timer_support_find();
	g_autofree char *refusal = support.refusal;
	uint64_t period_ns = MAX(timer_period_ns(support, sampler->request.options->frequency),
				 NS_PER_SECOND / list->load.frequency);
	struct tracer_setup setup = { .request = &sampler->request,
				      .attr = event_list_at(list, list->clock),
				      .sample_id = list->clock + 1,
				      .tick_ns = support.tick_ns,
				      .period_ns = period_ns,
				      .is_for_python = true };

	*python =
		(struct python_sampling){ .sampler = sampler,
					  .cpus = list->load.cpus,
					  .frequency = (unsigned)(NS_PER_SECOND / period_ns),
					  .spans = g_hash_table_new_full(NULL, NULL, NULL, g_free),
					  .records = g_string_new(NULL) };
	python->has_finished = refusal || !tracer_link_start(&python->link, setup);
	return python;
}

void python_sampling_free(struct python_sampling *python)
{
	tracer_link_fini(&python->link);
	g_hash_table_unref(python->spans);
	g_string_free(python->records, true);
	g_free(python);
}

void python_sampling_watch(const struct python_sampling *python, int waiter)
{
	if (!python->has_finished)
		epoll_ctl(waiter, EPOLL_CTL_ADD, python->link.socket,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

static void request(struct python_sampling *python, pid_t pid)
{
	python->is_awake = true;
	if (!python->has_finished)
		tracer_link_request(&python->link, pid);
	else if (!python->sampler->stopped_us)
		python->sampler->run_flags |= RUN_UNTRACED_PYTHON;
}

void python_sampling_note_mapping(struct python_sampling *python, const struct mmap_record *map)
{
	if (python_is_hinted_by(map->path))
		request(python, (pid_t)map->pid);
}

static gboolean is_forgotten(void *pid G_GNUC_UNUSED, void *span, void *now_ns)
{
	return ((const struct tracer_span *)span)->to_ns < *(const uint64_t *)now_ns - FORGOTTEN_NS;
}

static void take_totals(struct python_sampling *python, const struct tracer_totals *totals)
{
	python->sampled_ns = totals->sampled_ns;
	python->pending_ns = totals->pending_ns;
	python->sampler->python_frequency = totals->sampled_ns ? python->frequency : 0;
	python->sampler->run_flags |= totals->run_flags;
	python->has_finished = python->link.header.kind == MESSAGE_LAST_ROUND;
	g_hash_table_foreach_remove(python->spans, is_forgotten, &python->link.header.time_ns);
}

static void take_span(struct python_sampling *python, pid_t pid)
{
	struct tracer_span *span = g_hash_table_lookup(python->spans, GINT_TO_POINTER(pid));
	uint64_t time_ns = python->link.header.time_ns;

	if (python->link.header.kind == MESSAGE_TAKES_OVER)
		g_hash_table_insert(
			python->spans, GINT_TO_POINTER(pid),
			g_memdup2(&(struct tracer_span){ .from_ns = time_ns, .to_ns = UINT64_MAX },
				  sizeof *span));
	else if (span)
		span->to_ns = MIN(span->to_ns, time_ns);
}

/* False if none has come. If the tracer was refused or killed, the kernel's samples count again. */
static bool take_message(struct python_sampling *python, bool waits)
{
	g_autoptr(GBytes) payload =
		python->has_finished ? NULL : tracer_link_receive(&python->link, waits);
	struct message_header header = python->link.header;
	const void *data = payload ? g_bytes_get_data(payload, NULL) : NULL;

	if (!payload && !python->has_finished && python->link.has_ended) {
		python->has_finished = true;
		python->sampler->run_flags |= RUN_UNTRACED_PYTHON;
		g_hash_table_remove_all(python->spans);
	}
	if (!payload)
		return false;
	if (header.kind == MESSAGE_RECORDS)
		text_append(python->records, data, header.size);
	else if (header.kind == MESSAGE_DEEP_STACK)
		deep_stacks_add(python->sampler->request.deep_stacks, header.time_ns,
				g_steal_pointer(&payload));
	else if (header.kind == MESSAGE_TAKES_OVER || header.kind == MESSAGE_HANDS_BACK)
		take_span(python, *(const pid_t *)data);
	else if (header.kind == MESSAGE_ROUND || header.kind == MESSAGE_LAST_ROUND)
		take_totals(python, data);
	return true;
}

void python_sampling_attach(struct python_sampling *python, const GArray *pids)
{
	for (guint i = 0; i < pids->len; i++)
		if (python_process_is_hinted(g_array_index(pids, pid_t, i)))
			request(python, g_array_index(pids, pid_t, i));
	if (!python->is_awake)
		return;
	request(python, TRACER_GO_ON);
	while (take_message(python, true) && python->link.header.kind != MESSAGE_READY)
		continue;
}

void python_sampling_receive(struct python_sampling *python, bool is_last)
{
	if (is_last && !python->has_finished)
		tracer_link_stop(&python->link);
	while (python->is_awake &&
	       (is_last || !deep_stacks_are_full(python->sampler->request.deep_stacks)) &&
	       take_message(python, is_last))
		continue;
	python->has_finished |= is_last;
}

bool python_sampling_replaces(const struct python_sampling *python, struct origin origin)
{
	const struct tracer_span *span =
		python->is_awake ? g_hash_table_lookup(python->spans, GUINT_TO_POINTER(origin.pid))
				 : NULL;

	return span && origin.time_ns >= span->from_ns && origin.time_ns < span->to_ns;
}

bool python_sampling_has_process(const struct python_sampling *python, pid_t pid)
{
	return python_sampling_replaces(
		python, (struct origin){ .pid = (uint32_t)pid, .time_ns = UINT64_MAX - 1 });
}

void python_sampling_move_records(struct python_sampling *python, GString *out)
{
	text_append(out, python->records->str, python->records->len);
	g_string_truncate(python->records, 0);
}

uint64_t python_sampling_cpu_ns(const struct python_sampling *python)
{
	if (python->has_finished || !python->is_awake)
		return python->sampled_ns;
	return python->sampled_ns + python->pending_ns + python->sampled_ns / TIMER_SCATTER_PARTS +
	       (uint64_t)python->cpus * LONGEST_DELAY_NS;
}
