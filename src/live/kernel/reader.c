/* The thread that empties the rings. It leaves all slow work to others, but for opening files
 * that were just mapped. */
#include "base/lock.h"
#include "live/group_signals.h"
#include "live/kernel/clock_pause.h"
#include "live/kernel/state.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	PASS_MS = 10,       /* a file is opened so soon after it is mapped */
	QUIET_PASS_MS = 50, /* once no task or mapping has come or gone for this long: */
	QUIET_US = 1000000,
	ROUND_US = 100000,
	ROUND_SIZE = 2 << 20,
	CPU_CHECK_US = 500000,

	/* Reading the counter takes longer with every thread, so it gets this part of the time. */
	COUNTING_PARTS = 200,
	LONGEST_COUNTING_GAP_US = 2000000,

	/* Switches a second at which their stacks are no longer taken, and are taken again. */
	STORM_RATE = 25000,
	CALM_RATE = 10000,
	STORM_BACKLOG = 64 << 20,
};

struct reading {
	struct kernel_sampler *kernel;
	int64_t round_us, next_count_us, next_cpu_check_us;
	int64_t changed_us; /* when a task or a mapping last came or went */
	int64_t window_us;  /* since when switches are counted */
	bool in_storm;
};

static uint64_t record_time_ns(const struct kernel_sampler *kernel, int64_t time_us)
{
	return (uint64_t)(1000 * time_us - kernel->sampler.request.clock_offset_ns);
}

static bool comes_faster(const struct reading *reading, int64_t rate, int64_t now_us)
{
	return (int64_t)reading->kernel->collector.switch_count >
	       rate * MAX(now_us - reading->window_us, ROUND_US) / G_USEC_PER_SEC;
}

/* SWITCH records are small and go on, so every wait keeps its length. */
static void watch_for_storm(struct reading *reading, int64_t now_us)
{
	struct kernel_sampler *kernel = reading->kernel;
	struct collector *collector = &kernel->collector;
	bool window_ends = now_us - reading->window_us >= ROUND_US;
	bool is_behind =
		collector->was_half_full || arrivals_size(kernel->sampler.arrivals) > STORM_BACKLOG;
	bool in_storm = reading->in_storm ? !window_ends || comes_faster(reading, CALM_RATE, now_us)
					  : (is_behind && collector->switch_count) ||
						    comes_faster(reading, STORM_RATE, now_us);

	if (in_storm != reading->in_storm) {
		event_set_enable(&kernel->set, kernel->list.first_of_waits, kernel->list.attrs->len,
				 !in_storm);
		collector->adds_switches = true;
	}
	if (window_ends || in_storm != reading->in_storm) {
		reading->window_us = now_us;
		collector->switch_count = 0;
	}
	reading->in_storm = in_storm;
	collector->was_half_full = false;
}

/* Letting go takes a while, in which the processes run on. */
static void finish_python(struct kernel_sampler *kernel)
{
	kernel->collector.takes_samples = false;
	python_sampling_receive(kernel->python, true);
	python_sampling_move_records(kernel->python, kernel->collector.out);
}

static void count_cpu_time(struct reading *reading, int64_t now_us, bool is_last)
{
	struct kernel_sampler *kernel = reading->kernel;
	uint64_t total_ns = cpu_counter_ns(kernel->counter);
	uint64_t counted_ns = total_ns - MIN(total_ns, kernel->counted_before_ns);

	reading->next_count_us = now_us + MIN(COUNTING_PARTS * (g_get_monotonic_time() - now_us),
					      LONGEST_COUNTING_GAP_US);
	kernel->sampler.cpu_ns = counted_ns;
	collector_drain(&kernel->collector);
	if (is_last && kernel->python)
		finish_python(kernel);
	if (kernel->unsampled.period_ns)
		unsampled_catch_up(
			&kernel->unsampled, kernel->collector.out, counted_ns,
			kernel->collector.sampled_ns +
				(kernel->python ? python_sampling_cpu_ns(kernel->python) : 0) +
				(is_last ? 0
					 : kernel->list.load.cpus * kernel->unsampled.period_ns),
			record_time_ns(kernel, MAX(reading->round_us, kernel->sampler.started_us)),
			record_time_ns(kernel, is_last && kernel->sampler.stopped_us
						       ? kernel->sampler.stopped_us
						       : now_us));
}

static void count_losses(struct kernel_sampler *kernel, int64_t now_us)
{
	g_autoptr(GArray) losses = event_set_count_losses(&kernel->set);

	collector_drain(&kernel->collector);
	collector_add_losses(&kernel->collector, losses, record_time_ns(kernel, now_us));
}

static void end_round(struct reading *reading, int64_t now_us, bool is_last)
{
	struct kernel_sampler *kernel = reading->kernel;

	if (is_last)
		count_losses(kernel, now_us);
	if (kernel->sampler.started_us && kernel->counter &&
	    (is_last || now_us >= reading->next_count_us))
		count_cpu_time(reading, now_us, is_last);
	if (kernel->sampler.started_us && !kernel->counter && !reading->in_storm &&
	    now_us >= reading->next_cpu_check_us) {
		g_autoptr(GArray) cpus = online_cpus();

		event_set_track_cpus(&kernel->set, kernel->list.opened, cpus);
		reading->next_cpu_check_us = now_us + CPU_CHECK_US;
	}

	g_autoptr(GBytes) round = collector_end_round(&kernel->collector);

	arrivals_add_settled(kernel->sampler.arrivals, round, now_us);
	kernel->sampler.flushed_us = reading->round_us = now_us;
}

/* Not while threads are attached, since that can begin again. */
static bool is_round_due(const struct reading *reading, int64_t now_us)
{
	const struct collector *collector = &reading->kernel->collector;

	return !collector->forked &&
	       (now_us - reading->round_us >= ROUND_US || collector->out->len >= ROUND_SIZE);
}

/* False after the last. While the consumer is far behind, the kernel counts what it drops. */
static bool run_pass(struct reading *reading)
{
	struct kernel_sampler *kernel = reading->kernel;
	struct sampler *sampler = &kernel->sampler;

	HOLD(&kernel->lock);

	int64_t now_us = g_get_monotonic_time();

	sampler->ran_out = sampler->request.target == TARGET_PROCESS && sampler->started_us &&
			   !sampler->stopped_us && event_set_has_ended(&kernel->set);

	bool is_last = sampler->stopped_us || sampler->ran_out;

	if (!is_last && arrivals_are_full(sampler->arrivals))
		return true;
	collector_drain(&kernel->collector);
	if (kernel->collector.saw_change || !sampler->started_us)
		reading->changed_us = now_us;
	kernel->collector.saw_change = false;
	if (kernel->collector.switch_attr != NO_ID && sampler->started_us)
		watch_for_storm(reading, now_us);

	bool ends_round = is_last || is_round_due(reading, now_us);

	if (kernel->collector.clock_pause && sampler->started_us && !is_last)
		clock_pause_update(kernel->collector.clock_pause, kernel->python, &kernel->set,
				   ends_round);
	if (ends_round)
		end_round(reading, now_us, is_last);
	return !is_last;
}

static void *read_rings(void *argument)
{
	struct kernel_sampler *kernel = argument;
	struct reading reading = { .kernel = kernel, .round_us = g_get_monotonic_time() };
	struct epoll_event ready[64];

	block_interrupts();
	sampler_hurry();
	while (run_pass(&reading))
		epoll_wait(kernel->set.waiter, ready, G_N_ELEMENTS(ready),
			   reading.round_us - reading.changed_us < QUIET_US ? PASS_MS
									    : QUIET_PASS_MS);
	sampler_end(&kernel->sampler);

	/* Processes that live on are no longer slowed. */
	HOLD(&kernel->lock);

	event_set_fini(&kernel->set);
	g_clear_pointer(&kernel->counter, cpu_counter_free);
	return NULL;
}

int reader_start(struct kernel_sampler *kernel)
{
	kernel->stop_event = eventfd(0, EFD_CLOEXEC);
	if (kernel->stop_event < 0 ||
	    epoll_ctl(kernel->set.waiter, EPOLL_CTL_ADD, kernel->stop_event,
		      &(struct epoll_event){ .events = EPOLLIN }) != 0)
		return errno;

	if (kernel->python)
		python_sampling_watch(kernel->python, kernel->set.waiter);

	int failure = pthread_create(&kernel->reader, NULL, read_rings, kernel);

	kernel->has_reader = !failure;
	return failure;
}
