/* The sampler that opens perf events itself. */
#include "base/clock.h"
#include "base/lock.h"
#include "live/header.h"
#include "live/kernel/clock_pause.h"
#include "live/kernel/state.h"
#include "live/proc/listing.h"
#include "live/proc/processes.h"
#include "live/sampling_words.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	CROWDED_RING = 512 << 10, /* leaves lockable memory for the rings of single threads */
};

static struct kernel_sampler *kernel_of(struct sampler *sampler)
{
	return (struct kernel_sampler *)sampler;
}

static const char *unknown_word(const struct recorder_options *options)
{
	SCOPED(sampling_words) words;

	return sampling_words_init(&words, options);
}

static bool open_rings(struct kernel_sampler *kernel, const GArray *cpus, GError **error)
{
	const struct permissions *permissions = &kernel->sampler.request.permissions;
	size_t size = wanted_ring_size(kernel->list.load);
	int failure =
		event_set_init(&kernel->set, cpus, attach_is_crowded(kernel) ? CROWDED_RING : size);

	if (failure == EPERM || failure == ENOMEM)
		return error_set(
			error, ERROR_IO,
			"no memory may be locked for the kernel's buffers; raise ulimit -l, "
			"or end your other recordings");

	g_autofree char *reason =
		failure ? explain_refusal(permissions, TARGET_OWN, false, failure) : NULL;

	return !failure || error_set(error, ERROR_IO, "%s", reason);
}

static void prepare_collector(struct kernel_sampler *kernel)
{
	struct event_list *list = &kernel->list;

	kernel->header = header_open(list->attrs);
	kernel->collector = (struct collector){
		.header = kernel->header,
		.set = &kernel->set,
		.held_files = kernel->sampler.request.held_files,
		.stack_tops = kernel->sampler.request.stack_tops,
		.python = kernel->python,
		.clock_pause =
			kernel->python ? clock_pause_new(&kernel->sampler.request, list) : NULL,
		.observer = kernel->sampler.request.observer,
		.clock = list->clock,
		.switch_attr =
			list->first_of_waits < list->attrs->len ? list->first_of_waits : NO_ID,
	};
	collector_init(&kernel->collector);
	if (list->clock == NO_ID || kernel->sampler.request.target == TARGET_MACHINE)
		return;

	const struct attr *clock = event_list_at(list, list->clock);

	kernel->unsampled.attrs = kernel->header->attrs;
	kernel->unsampled.clock = list->clock;
	kernel->unsampled.period_ns = attr_has_flag(clock, ATTR_FREQ)
					      ? NS_PER_SECOND / clock->sample_period
					      : clock->sample_period;
	kernel->sampler.run_flags = RUN_COUNTS_UNSAMPLED;
}

static void add_tracing_data(const struct event_list *list, GString *out)
{
	g_autoptr(GString) data = g_string_new(NULL);

	tracefs_describe(list->tracefs, list->attrs, (struct packer){ .out = data });
	packer_align((struct packer){ .out = data }, 0, sizeof(uint64_t));
	(void)!record_encode(NULL,
			     &(struct record_body){ .type = RECORD_HEADER_TRACING_DATA,
						    .payload = bytes_of_buffer(data) },
			     (struct packer){ .out = out });
}

/* /proc is read after the events are on, so that no change falls between the two. */
static void send_header(struct kernel_sampler *kernel)
{
	const struct sampler_request *request = &kernel->sampler.request;
	g_autoptr(GArray) processes = sampler_list_processes(request);
	GString *out = g_string_new(NULL);
	SCOPED(listing) listing;

	header_add_events(kernel->list.attrs, out);
	header_add_features(request->clock_offset_ns, out);
	if (kernel->list.tracefs)
		add_tracing_data(&kernel->list, out);
	if (request->target == TARGET_MACHINE)
		header_add_all_threads(out);
	listing_init(&listing, out, event_list_at(&kernel->list, 0), "");
	if (request->permissions.samples_kernel)
		listing_add_kernel(&listing);
	if (request->target == TARGET_MACHINE)
		listing_add_bpf_programs(&listing);
	listing_add_cgroups(&listing);
	listing_add_namespaces(&listing, getpid());
	for (guint i = 0; i < processes->len; i++)
		(request->target == TARGET_OWN ? listing_add_name : listing_add_process)(
			&listing, g_array_index(processes, pid_t, i));

	g_autoptr(GBytes) records = g_string_free_to_bytes(out);

	arrivals_add_first(kernel->sampler.arrivals, records, g_get_monotonic_time());
}

static void attach_to_python(struct kernel_sampler *kernel)
{
	g_autoptr(GArray) processes = sampler_list_processes(&kernel->sampler.request);

	HOLD(&kernel->lock);

	for (guint i = 0; kernel->collector.clock_pause && i < processes->len; i++)
		clock_pause_add_process(kernel->collector.clock_pause,
					g_array_index(processes, pid_t, i));
	if (!kernel->sampler.begins_at_exec)
		python_sampling_attach(kernel->python, processes);
}

static bool start(struct sampler *sampler, GError **error)
{
	struct kernel_sampler *kernel = kernel_of(sampler);
	const struct permissions *permissions = &sampler->request.permissions;
	g_autoptr(GArray) cpus = online_cpus();

	pthread_mutex_init(&kernel->lock, NULL);
	if (permissions->refusal) {
		g_autofree char *reason = explain_refusal(permissions, TARGET_OWN, false, 0);

		return error_set(error, ERROR_IO, "%s", reason);
	}
	if (sampler->request.options->no_inherit &&
	    !(permissions->flags & ATTR_BIT(ATTR_INHERIT_THREAD)))
		sampler_add_limitation(
			sampler, "before Linux 5.13, --no-inherit leaves out new threads too");
	raise_file_limit();
	if (!event_list_init(&kernel->list, sampler, MAX(cpus->len, 1), error))
		return false;
	kernel->python = python_sampling_new(sampler, &kernel->list);
	if (!open_rings(kernel, cpus, error))
		return false;
	event_list_fit(&kernel->list, sampler, kernel->set.ring_size);
	prepare_collector(kernel);

	int failure = reader_start(kernel);

	if (failure)
		return error_set(error, ERROR_IO, "cannot start to record: %s",
				 g_strerror(failure));
	if (!attach_targets(kernel, error))
		return false;
	sampler->begins_at_exec = sampler->request.target == TARGET_OWN;
	if (kernel->python)
		attach_to_python(kernel);
	send_header(kernel);
	return true;
}

/* A command's events start by themselves. Others have run since they were opened. */
static void begin(struct sampler *sampler)
{
	struct kernel_sampler *kernel = kernel_of(sampler);

	HOLD(&kernel->lock);

	if (sampler->ended)
		return;
	collector_drain(&kernel->collector);
	kernel->counted_before_ns = kernel->counter ? cpu_counter_ns(kernel->counter) : 0;
	kernel->collector.takes_samples = true;
	sampler->started_us = g_get_monotonic_time();
}

static void stop(struct sampler *sampler)
{
	eventfd_write(kernel_of(sampler)->stop_event, 1);
}

static void fini(struct sampler *sampler)
{
	struct kernel_sampler *kernel = kernel_of(sampler);

	if (kernel->has_reader) {
		sampler_stop(sampler);
		pthread_join(kernel->reader, NULL);
	}
	if (kernel->stop_event)
		close(kernel->stop_event);
	g_clear_pointer(&kernel->python, python_sampling_free);
	g_clear_pointer(&kernel->collector.clock_pause, clock_pause_free);
	collector_fini(&kernel->collector);
	event_set_fini(&kernel->set);
	g_clear_pointer(&kernel->header, recording_free);
	event_list_fini(&kernel->list);
	pthread_mutex_destroy(&kernel->lock);
}

const struct sampler_kind kernel_sampler = {
	.name = "kernel",
	.size = sizeof(struct kernel_sampler),
	.unknown_word = unknown_word,
	.needs_events = true,
	.start = start,
	.begin = begin,
	.stop = stop,
	.fini = fini,
};
