#include "live/observer/sleepers.h"

#include "live/observer/blockers.h"
#include "live/observer/samples.h"

#define MS INT64_C(1000000)

enum {
	PATIENCE_US = 200,

	/* Stolen time looks like sleep, so for more intervals a look needs the count of sleeps. */
	MOST_INTERVALS = 4,

	/* Once all copies take so much memory, further ones are small. */
	ALL_COPIES_SIZE = 64 << 20,
	SMALL_COPY = 8192,

	/* At most one part in so many of a traced thread's CPU time looks like sleep. */
	STOPPED_PARTS = 20,

	RENEWAL_GROWTH = 3,
	RENEWALS_PER_SECOND = 2500,
};

static const int64_t longest_tick_ns = 10 * MS, quiet_ns = 200 * MS, queue_report_ns = 100 * MS,
		     first_renewal_ns = 1000 * MS, live_renewal_ns = 500 * MS;

static const double least_chance = 0.05;

/* Each is served in every round, so that thousands that never wake do not delay the others. */
enum queue {
	ACTIVE,
	RESTING, /* asleep for long, but a main thread, or seen to wake before */
	NEW,
	QUIET,
	QUEUE_COUNT,
};

static const guint looks_per_round[QUEUE_COUNT] = {
	[ACTIVE] = 32, [RESTING] = 16, [NEW] = 8, [QUIET] = 16
};

struct sleeper {
	struct look look;    /* the last; first, since the table of looks points here */
	bool has_counts;     /* to start from */
	bool is_born;        /* during the recording */
	unsigned look_count; /* of those that found something new */
	int64_t looked_ns;
	int64_t known_ns;
	int64_t first_round_ns; /* the length of the round before its first look */

	int64_t since_ns;       /* of the wait that the look found */
	int64_t from_ns, to_ns; /* what is not written of it */
	int64_t unplaced_ns; /* sleep that no stack has got; inexact while the thread is runnable */
	int64_t ran_ns;      /* since the tracer's stops were last taken out of that */
	int64_t queued_ns, queue_reported_ns;
	int64_t waited_for_ns; /* `unplaced_ns`, when a look last waited in vain */
	uint64_t sleep_count;  /* when it was last needed */

	GList link;
	GQueue *queue;
};

struct sleepers {
	struct sleepers_options options;
	GHashTable *by_tid;
	GQueue queues[QUEUE_COUNT];
	int64_t start_ns, round_ns, round_length_ns;
	size_t copies_size;
	bool saw_sleep; /* in this round, that began or ended */
};

struct sleepers *sleepers_new(struct sleepers_options options)
{
	struct sleepers sleepers = { .options = options, .by_tid = g_hash_table_new(NULL, NULL) };

	return g_memdup2(&sleepers, sizeof sleepers);
}

static void replace_look(struct sleepers *sleepers, struct sleeper *sleeper, struct look look)
{
	sleepers->copies_size -= sleeper->look.stack ? g_bytes_get_size(sleeper->look.stack) : 0;
	sleepers->copies_size += look.stack ? g_bytes_get_size(look.stack) : 0;
	look_fini(&sleeper->look);
	sleeper->look = look;
}

static void forget(struct sleepers *sleepers, struct sleeper *sleeper)
{
	g_hash_table_remove(sleepers->by_tid, GINT_TO_POINTER(sleeper->look.tid));
	g_queue_unlink(sleeper->queue, &sleeper->link);
	replace_look(sleepers, sleeper, (struct look){ 0 });
	g_free(sleeper);
}

void sleepers_free(struct sleepers *sleepers)
{
	for (GQueue *queue = sleepers->queues; queue < sleepers->queues + QUEUE_COUNT; queue++)
		while (queue->head)
			forget(sleepers, g_queue_peek_head(queue));
	g_hash_table_unref(sleepers->by_tid);
	g_free(sleepers);
}

static void enqueue(struct sleeper *sleeper, GQueue *queue)
{
	if (sleeper->queue)
		g_queue_unlink(sleeper->queue, &sleeper->link);
	sleeper->queue = queue;
	g_queue_push_tail_link(queue, &sleeper->link);
}

void sleepers_add(struct sleepers *sleepers, pid_t pid, pid_t tid, uint64_t time_ns, bool is_born)
{
	if (g_hash_table_contains(sleepers->by_tid, GINT_TO_POINTER(tid)))
		return;

	struct sleeper *sleeper = g_new(struct sleeper, 1);

	*sleeper = (struct sleeper){ .look = { .pid = pid, .tid = tid },
				     .has_counts = is_born,
				     .is_born = is_born,
				     .looked_ns = (int64_t)time_ns,
				     .to_ns = (int64_t)time_ns,
				     .queue_reported_ns = (int64_t)time_ns,
				     .link.data = sleeper };
	g_hash_table_insert(sleepers->by_tid, GINT_TO_POINTER(tid), sleeper);
	enqueue(sleeper, &sleepers->queues[tid == pid ? ACTIVE : NEW]);
}

void sleepers_note_delay(struct sleepers *sleepers, pid_t tid, uint64_t known_ns)
{
	struct sleeper *sleeper = g_hash_table_lookup(sleepers->by_tid, GINT_TO_POINTER(tid));

	if (sleeper)
		sleeper->known_ns = (int64_t)known_ns;
}

static void write_wait(const struct sleepers *sleepers, struct sleeper *sleeper)
{
	if (look_is_asleep(&sleeper->look) && sleeper->to_ns > sleeper->from_ns)
		sleepers_add_sample(sleepers->options.out, &sleeper->look,
				    (struct stretch){ (uint64_t)sleeper->from_ns,
						      (uint64_t)sleeper->to_ns,
						      (uint64_t)sleeper->looked_ns },
				    sleepers->options.children_are_recorded);
	sleeper->from_ns = sleeper->to_ns;
}

/* Less than a millisecond stays for later. */
static void write_queueing(const struct sleepers *sleepers, struct sleeper *sleeper)
{
	uint64_t to_ns = (uint64_t)sleeper->looked_ns;
	struct look look = { .pid = sleeper->look.pid,
			     .tid = sleeper->look.tid,
			     .state = THREAD_RUNNABLE,
			     .call.number = NO_SYSCALL };

	if (sleeper->queued_ns < MS)
		return;
	sleepers_add_sample(sleepers->options.out, &look,
			    (struct stretch){ to_ns - (uint64_t)sleeper->queued_ns, to_ns, to_ns },
			    false);
	sleeper->queued_ns = 0;
	sleeper->queue_reported_ns = sleeper->looked_ns;
}

/*
 * The last look stands for the time up to the end. If it was the only one of a short life, it also
 * stands for such lives that fell between two looks.
 */
static void end_thread(struct sleepers *sleepers, struct sleeper *sleeper, int64_t end_ns)
{
	sleeper->to_ns += MAX(end_ns - sleeper->looked_ns, 0);
	if (sleeper->is_born && sleeper->look_count == 1 && sleeper->from_ns == sleeper->since_ns) {
		double chance = (double)(sleeper->to_ns - sleeper->known_ns) /
				(double)MAX(sleeper->first_round_ns, 1);
		double length_ns = (double)(sleeper->to_ns - sleeper->from_ns) /
				   CLAMP(chance, least_chance, 1);

		sleeper->from_ns = MAX(sleeper->to_ns - (int64_t)length_ns,
				       MIN(sleepers->start_ns, sleeper->from_ns));
	}
	write_wait(sleepers, sleeper);
	write_queueing(sleepers, sleeper);
	forget(sleepers, sleeper);
}

void sleepers_remove(struct sleepers *sleepers, pid_t tid, uint64_t exit_ns)
{
	struct sleeper *sleeper = g_hash_table_lookup(sleepers->by_tid, GINT_TO_POINTER(tid));

	if (sleeper)
		end_thread(sleepers, sleeper, (int64_t)exit_ns);
}

/* Without counts, each look that finds it asleep stands for half of the interval. */
static void count_interval(struct sleeper *sleeper, const struct look *look, int64_t interval_ns)
{
	struct run_counts before = sleeper->has_counts ? sleeper->look.counts : look->counts;
	int64_t queued_ns = MAX((int64_t)(look->counts.queued_ns - before.queued_ns), 0);
	int64_t running_ns = MAX((int64_t)(look->counts.running_ns - before.running_ns), 0);

	sleeper->queued_ns += queued_ns;
	sleeper->ran_ns += running_ns;
	if (!sleeper->has_counts)
		sleeper->unplaced_ns = look_is_asleep(look) ? interval_ns : 0;
	else if (look->counts.turns || look->counts.running_ns)
		sleeper->unplaced_ns += interval_ns - running_ns - queued_ns;
	else
		sleeper->unplaced_ns +=
			interval_ns * (look_is_asleep(&sleeper->look) + look_is_asleep(look)) / 2;
	sleeper->has_counts = true;
}

/* The share is negative if the thread was already runnable at the last look. */
static void end_wait(struct sleepers *sleepers, struct sleeper *sleeper, bool sleeps_again,
		     int64_t interval_ns)
{
	int64_t unplaced_ns = sleeper->unplaced_ns;
	int64_t share_ns = unplaced_ns < 0 ? MAX(unplaced_ns, sleeper->from_ns - sleeper->to_ns)
			   : sleeps_again  ? unplaced_ns / 2
					   : MAX(MIN(unplaced_ns, interval_ns / 2),
						 unplaced_ns - longest_tick_ns);

	share_ns = MIN(share_ns, interval_ns);
	sleeper->to_ns += share_ns;
	sleeper->unplaced_ns -= share_ns;
	write_wait(sleepers, sleeper);
}

/* Each sleep that no look has found was at most about one interval long. */
static int64_t credible_sleep_ns(struct sleeper *sleeper, int64_t interval_ns)
{
	uint64_t before = sleeper->sleep_count;

	if (sleeper->unplaced_ns <= MOST_INTERVALS * interval_ns)
		return MAX(sleeper->unplaced_ns, 0);
	sleeper->sleep_count = look_count_sleeps(&sleeper->look);

	uint64_t sleeps = sleeper->sleep_count - MIN(before, sleeper->sleep_count);

	return MIN(sleeper->unplaced_ns,
		   (int64_t)CLAMP(sleeps, MOST_INTERVALS, INT16_MAX) * interval_ns);
}

/* The scheduler counts them as sleep, which would go to the next wait that is found. */
static void take_out_stops(struct sleeper *sleeper)
{
	int64_t stopped_ns = MIN(sleeper->ran_ns / STOPPED_PARTS, sleeper->unplaced_ns);

	if (stopped_ns < MS)
		return;
	sleeper->unplaced_ns -= look_is_traced_by_us(&sleeper->look) ? stopped_ns : 0;
	sleeper->ran_ns = 0;
}

static void begin_wait(struct sleeper *sleeper, int64_t now_ns, int64_t interval_ns)
{
	take_out_stops(sleeper);

	int64_t share_ns = credible_sleep_ns(sleeper, interval_ns);

	sleeper->since_ns = sleeper->from_ns = MAX(now_ns - share_ns, sleeper->to_ns);
	sleeper->to_ns = now_ns;
	sleeper->waited_for_ns = 0;
	sleeper->unplaced_ns = share_ns - (now_ns - sleeper->from_ns);
}

static size_t copy_size(const struct sleepers *sleepers)
{
	return sleepers->copies_size < ALL_COPIES_SIZE ? LARGEST_STACK_COPY : SMALL_COPY;
}

/* False if it is gone. */
static bool look_anew(struct sleepers *sleepers, struct sleeper *sleeper, int64_t now_ns)
{
	struct look look = { .pid = sleeper->look.pid, .tid = sleeper->look.tid };
	int64_t interval_ns = now_ns - sleeper->looked_ns;

	/* If looks keep missing its sleeps, those are short, and the next one comes soon. */
	bool waits = sleeper->unplaced_ns - sleeper->waited_for_ns > interval_ns / 4;

	sleeper->waited_for_ns = waits ? sleeper->unplaced_ns : sleeper->waited_for_ns;
	if (!look_take(&look, (struct look_options){ .stack_size = copy_size(sleepers),
						     .patience_us = waits ? PATIENCE_US : 0,
						     .pythons = sleepers->options.pythons }))
		return false;
	if (sleeper->has_counts || !look_is_asleep(&look))
		sleepers->options.note_activity(sleepers->options.context, look.pid,
						(uint64_t)now_ns);
	sleepers->saw_sleep |= waits || !sleeper->look_count || look_is_asleep(&look) ||
			       look_is_asleep(&sleeper->look);
	sleeper->look_count++;
	count_interval(sleeper, &look, interval_ns);
	if (look_is_asleep(&sleeper->look))
		end_wait(sleepers, sleeper, look_is_asleep(&look), interval_ns);
	replace_look(sleepers, sleeper, look);
	if (look_is_asleep(&look))
		begin_wait(sleeper, now_ns, interval_ns);
	return true;
}

static bool is_renewal_due(const struct sleepers *sleepers, const struct sleeper *sleeper)
{
	int64_t spread_ns = 1000 * MS * g_hash_table_size(sleepers->by_tid) / RENEWALS_PER_SECOND;
	int64_t written_ns = sleeper->from_ns - sleeper->since_ns;

	return sleeper->to_ns - sleeper->from_ns >=
	       (sleepers->options.is_shown_live
			? MAX(live_renewal_ns, spread_ns)
			: MAX(first_renewal_ns, RENEWAL_GROWTH * written_ns));
}

static enum queue next_queue(const struct sleeper *sleeper, int64_t now_ns)
{
	bool matters = sleeper->look_count > 1 || sleeper->look.tid == sleeper->look.pid;

	if (!look_is_asleep(&sleeper->look))
		return ACTIVE;
	if (now_ns - sleeper->since_ns < quiet_ns)
		return matters ? ACTIVE : NEW;
	return matters ? RESTING : QUIET;
}

static void visit(struct sleepers *sleepers, struct sleeper *sleeper, int64_t now_ns, bool is_last)
{
	struct run_counts counts;
	bool sleeps_on = look_is_asleep(&sleeper->look) &&
			 run_counts_read(sleeper->look.pid, sleeper->look.tid, &counts) &&
			 run_counts_stand_still(sleeper->look.counts, counts);

	now_ns = MAX(now_ns, sleeper->looked_ns);
	if (!sleeps_on && !look_anew(sleepers, sleeper, now_ns)) {
		end_thread(sleepers, sleeper, now_ns);
		return;
	}
	sleeper->looked_ns = now_ns;
	if (sleeps_on)
		sleeper->to_ns = now_ns;
	if (sleeps_on && (is_last || is_renewal_due(sleepers, sleeper))) {
		blocker_follow(&sleeper->look, sleepers->by_tid);
		write_wait(sleepers, sleeper);
	}
	if (is_last)
		write_wait(sleepers, sleeper);
	if (is_last || now_ns - sleeper->queue_reported_ns >= queue_report_ns)
		write_queueing(sleepers, sleeper);
	enqueue(sleeper, &sleepers->queues[next_queue(sleeper, now_ns)]);
}

static void visit_queues(struct sleepers *sleepers, int64_t now_ns, bool at_all, bool is_last)
{
	guint lengths[QUEUE_COUNT];

	for (size_t i = 0; i < QUEUE_COUNT; i++)
		lengths[i] = sleepers->queues[i].length;
	for (size_t i = 0; i < QUEUE_COUNT; i++) {
		for (guint left = at_all ? lengths[i] : MIN(lengths[i], looks_per_round[i]); left;
		     left--) {
			struct sleeper *sleeper = g_queue_peek_head(&sleepers->queues[i]);

			if (!sleeper->look_count)
				sleeper->first_round_ns = sleepers->round_length_ns;
			visit(sleepers, sleeper, now_ns, is_last);
		}
	}
}

bool sleepers_look(struct sleepers *sleepers, uint64_t now_ns, bool at_all)
{
	sleepers->round_length_ns = sleepers->round_ns ? (int64_t)now_ns - sleepers->round_ns : 0;
	sleepers->round_ns = (int64_t)now_ns;
	sleepers->start_ns = sleepers->start_ns ? sleepers->start_ns : (int64_t)now_ns;
	sleepers->saw_sleep = false;
	visit_queues(sleepers, (int64_t)now_ns, at_all, false);
	return sleepers->saw_sleep;
}

void sleepers_finish(struct sleepers *sleepers, uint64_t end_ns)
{
	visit_queues(sleepers, (int64_t)end_ns, true, true);
}
