#include "live/live.h"

#include "format/feed.h"
#include "import/records.h"
#include "live/descendants.h"
#include "live/observer/samples.h"
#include "live/rolling.h"
#include "live/runtimes/runtimes.h"
#include "profile/builder.h"
#include "symbols/binary_store.h"

enum {
	/* Memory then holds 3/2 of a window, and each record is read three times. */
	RESTARTS_PER_WINDOW = 2,
	MAX_BACKLOG_SIZE = 8 << 20,
	RESTART_SIZE = 16 << 20,
	BYTES_PER_RECORD = 64, /* roughly, of what an import keeps */
	NAMING_INTERVAL_US = 250000,
	STATUS_INTERVAL_NS = 500000000,
};

struct live {
	struct live_options options;
	struct load_options load;
	struct binary_store *binaries; /* of all its imports */

	/* Only with a file or with stack copies. Its import keeps no samples. */
	struct copier *copier;
	struct rolling source;
	struct descendants *descendants; /* NULL unless a command is followed */

	struct run_status status;  /* as the recorder gave it */
	struct run_status written; /* the last in the file */

	bool has_events, has_new_names;

	struct rolling window;
	uint64_t processed_end; /* of the window */
	int64_t first_us, arrival_us, restarted_us, named_us;
	uint64_t origin_ns;
};

static void watch_task(void *context, const struct record_body *body)
{
	const struct live *live = context;

	if (live->descendants)
		descendants_watch(live->descendants, body);
	if (live->options.runtimes)
		runtimes_watch(live->options.runtimes, body);
}

struct live *live_new(const struct live_options *options)
{
	struct live *live = g_new0(struct live, 1);

	live->options = *options;
	live->load = load_options_copy(options->load);
	live->load.inlines = false;
	live->load.symbols.held_files = options->held_files;
	live->binaries = binary_store_new(&live->load.symbols, NULL, BINARIES_SHARED);
	live->options.out.from_exec = options->command_pid;
	live->options.out.watch_task = watch_task;
	live->options.out.watch_context = live;
	if (options->out.file && options->command_pid)
		live->descendants = descendants_new(options->command_pid);

	struct rolling_options rolling = {
		.name = options->name,
		.import = { .load = &live->load, .in_batches = true, .binaries = live->binaries }
	};

	if (options->window_us)
		rolling_init(&live->window, &rolling);
	if (options->out.file || options->copies_stacks) {
		live->copier = copier_new(&live->options.out, live->load.jobs);
		rolling.import.traces = copier_trace_consumer(live->copier);
		rolling.drops_samples = true;
		rolling_init(&live->source, &rolling);
	}
	return live;
}

void live_free(struct live *live)
{
	g_clear_pointer(&live->copier, copier_free);
	g_clear_pointer(&live->descendants, descendants_free);
	rolling_fini(&live->source);
	rolling_fini(&live->window);
	binary_store_free(live->binaries);
	load_options_fini(&live->load);
	g_free(live);
}

static void pass(struct rolling *rolling, GBytes *records, int64_t arrival_us)
{
	if (rolling->import && records)
		rolling_add(rolling, records, arrival_us);
	else if (rolling->import)
		rolling_settle(rolling);
}

static void add_records(struct live *live, GBytes *records, int64_t arrival_us)
{
	live->arrival_us = arrival_us;
	live->first_us = live->first_us ? live->first_us : arrival_us;
	pass(&live->source, records, arrival_us);
	if (!live->options.copies_stacks)
		pass(&live->window, records, arrival_us);
}

void live_add(struct live *live, GBytes *records, int64_t arrival_us)
{
	bool is_first = records && !live->has_events;

	add_records(live, records, arrival_us);
	live->has_events |= is_first;
	if (is_first && live->options.has_sleepers) {
		GString *attr = g_string_new(NULL);

		sleepers_add_attr(attr);

		g_autoptr(GBytes) bytes = g_string_free_to_bytes(attr);

		add_records(live, bytes, arrival_us);
	}
}

void live_add_late(struct live *live, GBytes *records, int64_t arrival_us)
{
	bool was_settled = live->source.settled;

	g_assert(live->copier);
	if (!live->has_events)
		return;
	add_records(live, records, arrival_us);
	if (was_settled)
		add_records(live, NULL, arrival_us);
}

void live_set_status(struct live *live, struct run_status status)
{
	live->status = status;
}

void live_name_again(struct live *live)
{
	live->has_new_names = true;
}

/* The user can choose another clock, and an old perf or kernel may not offer ours. */
static bool has_our_clock(const struct recording *recording)
{
	return recording->attr_count && attr_has_flag(recording->attrs, ATTR_USE_CLOCKID) &&
	       recording->attrs->clockid == CLOCK_MONOTONIC;
}

static void write_status(struct live *live, uint32_t flags)
{
	struct run_status *status = &live->written;

	*status = live->status;
	status->flags |= flags;
	if (!has_our_clock(live->source.recording))
		status->start_ns = status->end_ns = 0;
	if (live->descendants)
		descendants_report(live->descendants, copier_totals(live->copier).lost, status);
	/* The counter stops at a set-ID program too. */
	if (status->unrecorded.count)
		status->cpu_ns = 0;
	copier_add_status(live->copier, *status);
}

/* A window has lost its start, so the length and the CPU time are not its own. */
static struct run_status status_of_window(const struct live *live)
{
	return (struct run_status){ .end_ns = has_our_clock(live->window.recording)
						      ? live->status.end_ns
						      : 0,
				    .flags = live->status.flags & RUN_FRAMELESS_JVM };
}

/* The carried-over records alone must not cause the next restart. */
static bool source_is_full(const struct live *live)
{
	const struct rolling *source = &live->source;
	size_t size = live->options.restart_size ? live->options.restart_size : RESTART_SIZE;

	return (uint64_t)source->recording->record_count * BYTES_PER_RECORD >
	       size + 2 * source->first_start;
}

/* A block is ready only if all of it is, so each round makes a piece of its own. */
static void pass_rounds(struct live *live, struct bytes stream)
{
	struct cursor rest = cursor_over(stream, false);

	for (size_t size;
	     (size = feed_find_cut((struct bytes){ rest.at, rest.left }, (struct feed_cut){ 0 })
			     .size);) {
		g_autoptr(GBytes) round = g_bytes_new(cursor_bytes(&rest, size).data, size);

		rolling_add(&live->window, round, live->arrival_us);
	}
	if (live->source.settled)
		rolling_settle(&live->window);
}

static bool copy_records(struct live *live, GError **error)
{
	struct rolling *source = &live->source;
	const struct output *file = live->options.out.file;

	if (!rolling_process(source, error))
		return false;

	struct profile *profile = import_peek(source->import);

	if (!profile)
		return true;

	g_autoptr(GString) stream =
		live->options.copies_stacks && live->window.import ? g_string_new(NULL) : NULL;

	if (live->status.elapsed_ns >= live->written.elapsed_ns + STATUS_INTERVAL_NS)
		write_status(live, 0);
	copier_add(live->copier, profile, source->first_start, stream);
	rolling_drop_before(source, INT64_MAX);
	if (stream)
		pass_rounds(live, bytes_of_buffer(stream));

	bool is_full = source_is_full(live);

	/* This opens the files, and reads the maps of JITs, while their processes live. */
	if (file && (is_full || live->arrival_us - live->named_us >= NAMING_INTERVAL_US)) {
		import_name_locations(source->import, false);
		live->named_us = live->arrival_us;
	}
	if (is_full) {
		copier_leave_profile(live->copier, profile);
		if (!live->window.import)
			binary_store_drop_unused(live->binaries);
		rolling_restart(source);
	}
	return !file || output_check(file, error);
}

static bool process_window(struct live *live, GError **error)
{
	live->processed_end = live->window.end;
	return rolling_process(&live->window, error);
}

bool live_process(struct live *live, GError **error)
{
	return (!live->copier || copy_records(live, error)) &&
	       (live->window.end - live->processed_end < MAX_BACKLOG_SIZE ||
		process_window(live, error));
}

bool live_advance(struct live *live, int64_t now_us, bool inlines, GError **error)
{
	struct rolling *window = &live->window;
	int64_t length_us = live->options.window_us;

	if (!process_window(live, error))
		return false;
	rolling_drop_before(window, now_us - length_us);
	if (live->has_new_names || (window->start > window->first_start &&
				    now_us - MAX(live->restarted_us, live->first_us + length_us) >=
					    length_us / RESTARTS_PER_WINDOW)) {
		live->has_new_names = false;
		live->restarted_us = now_us;
		binary_store_drop_unused(live->binaries);
		rolling_restart(window);
		if (!process_window(live, error))
			return false;
	}
	if (import_peek(window->import))
		import_name_locations(window->import, inlines);
	return true;
}

void live_set_origin(struct live *live, struct profile *profile)
{
	if (profile->first_ns && (!live->origin_ns || profile->first_ns < live->origin_ns))
		live->origin_ns = profile->first_ns;
	if (profile->first_ns)
		profile->origin_ns = live->origin_ns;
}

struct profile *live_snapshot(struct live *live, bool inlines)
{
	live->window.recording->run_status = status_of_window(live);

	struct profile *profile =
		import_snapshot_from(live->window.import, live->window.start, inlines);

	if (profile)
		live_set_origin(live, profile);
	return profile;
}

bool live_finish(struct live *live, GError **error)
{
	live_add(live, NULL, live->arrival_us);
	if (!live->copier)
		return true;
	/* copy_records may restart the import, which must then be processed again. */
	if (!copy_records(live, error) || !rolling_process(&live->source, error))
		return false;

	struct profile *profile = import_peek(live->source.import);

	if (!profile)
		return error_set(error, ERROR_IO,
				 "the sampler ended before it described any event");
	write_status(live, RUN_FINISHED);
	if (live->options.out.file)
		import_name_locations(live->source.import, false);
	return copier_finish(live->copier, profile, error) &&
	       (!live->options.out.file || output_finish(live->options.out.file, error));
}

struct import *live_take_import(struct live *live)
{
	bool processed = process_window(live, NULL);
	struct run_status status = status_of_window(live);

	if (processed)
		rolling_restart(&live->window);
	live->window.recording->run_status = status;
	feed_end(live->window.recording);
	return g_steal_pointer(&live->window.import);
}

struct live_result live_result(const struct live *live)
{
	return (struct live_result){ copier_totals(live->copier), live->written };
}
