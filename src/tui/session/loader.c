#include "tui/session/loader.h"

#include "profile/code.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <time.h>

enum {
	LIVE_REFRESH_US = 500000,
	FILE_REFRESH_US = 5000000, /* where the rows have not grown enough */
	WINDOW_CPU_PERCENT = 3,
	SLOWEST_REFRESH_US = 2000000, /* the live window also moves only at a refresh */
	/* Factor of rows; all partial profiles then cost a third of the whole. */
	GROWTH_TO_REFRESH = 4,
	WORK_PER_REFRESH = 4, /* interval, as a multiple of the last refresh's cost */
};

/* When the last partial profile was made. */
struct refresh {
	uint32_t rows;
	int64_t at_us, cost_us;
};

/* A copy would then be nearly as large as the whole, which soon replaces it. */
static bool is_past_half(const struct progress *progress)
{
	uint64_t total = progress->total;

	return total && progress->done > total / 2;
}

static bool is_time_to_refresh(const struct import *import, const struct progress *progress,
			       const struct refresh *last)
{
	uint32_t rows = import_row_count(import);
	int64_t since_us = g_get_monotonic_time() - last->at_us;

	if (rows == last->rows || import_is_done(import))
		return false;
	if (!import_is_live(import) && rows / GROWTH_TO_REFRESH >= last->rows &&
	    !(last->rows && is_past_half(progress)))
		return !last->rows || since_us >= LIVE_REFRESH_US / 2;
	return since_us >= MAX(import_is_live(import) ? LIVE_REFRESH_US : FILE_REFRESH_US,
			       WORK_PER_REFRESH * last->cost_us);
}

static void offer(struct loader *loader, struct profile *partial)
{
	struct profile *stale = partial ? atomic_exchange(&loader->partial, partial) : NULL;

	g_clear_pointer(&stale, profile_free);
	if (partial && loader->wake_fd >= 0)
		eventfd_write(loader->wake_fd, 1);
}

static void note_refresh(struct refresh *last, uint32_t rows, int64_t start_us)
{
	*last = (struct refresh){ rows, start_us, g_get_monotonic_time() - start_us };
}

static void offer_partial(struct loader *loader, struct import *import, struct refresh *last)
{
	int64_t start_us = g_get_monotonic_time();

	/* A pipe may never end, so its inlined frames cannot wait for that. */
	offer(loader, import_snapshot(import, last->rows && import_is_live(import) &&
						      loader->wants_inlines));
	note_refresh(last, import_row_count(import), start_us);
}

/* The process's CPU time between the last refreshes of a window, painting included. */
struct spending {
	int64_t total_us, recent_us[3];
};

static void note_spending(struct spending *spending)
{
	int64_t total_us = (int64_t)clock() * G_USEC_PER_SEC / CLOCKS_PER_SEC;

	memmove(spending->recent_us + 1, spending->recent_us,
		sizeof spending->recent_us - sizeof total_us);
	spending->recent_us[0] = total_us - spending->total_us;
	spending->total_us = total_us;
}

/* A large window is refreshed less often. Work that comes once, such as reading symbols, does not
 * count. */
static int64_t affordable_interval_us(const struct spending *spending)
{
	const int64_t *recent_us = spending->recent_us;
	int64_t usual_us = MIN(recent_us[0], MIN(recent_us[1], recent_us[2]));

	return CLAMP(usual_us * 100 / WINDOW_CPU_PERCENT, LIVE_REFRESH_US, SLOWEST_REFRESH_US);
}

/* The first rows are shown as soon as they come, and without inlined frames. */
static bool refresh_window(struct loader *loader, struct refresh *last, struct spending *spending)
{
	int64_t now_us = g_get_monotonic_time();
	int64_t interval_us = last->rows ? affordable_interval_us(spending) : LIVE_REFRESH_US / 4;
	bool inlines = last->rows && loader->wants_inlines;

	if (now_us - last->at_us <
	    CLAMP(WORK_PER_REFRESH * last->cost_us, interval_us, SLOWEST_REFRESH_US))
		return true;
	note_spending(spending);
	if (!live_advance(loader->live, now_us, inlines, &loader->error))
		return false;

	int64_t copy_start_us = g_get_monotonic_time();
	struct profile *partial = loader->paused ? NULL : live_snapshot(loader->live, inlines);

	note_refresh(last, last->rows || (partial && partial->samples.count), copy_start_us);
	last->at_us = now_us;
	offer(loader, partial);
	return true;
}

/* Returns whether there is an import of the last window. The output file is always completed. */
static bool follow_recorder(struct loader *loader)
{
	struct top *top = loader->top;
	struct refresh last = { .at_us = g_get_monotonic_time() };
	struct spending spending = { 0 };
	const atomic_bool *cancelled = &loader->progress.cancelled;
	bool fine = true;

	progress_begin(&loader->progress, "recording", 0);
	while (fine && (top->live.out.file || !*cancelled) &&
	       recorder_pass_records(top->recorder, loader->live)) {
		fine = live_process(loader->live, &loader->error) &&
		       (*cancelled || refresh_window(loader, &last, &spending));
		if (*cancelled)
			recorder_stop(top->recorder);
	}
	recorder_stop(top->recorder);
	if (!fine || (*cancelled && !top->live.out.file) ||
	    !live_finish(loader->live, &loader->error))
		return false;
	if (top->live.out.file)
		top->result = live_result(loader->live);
	if (!*cancelled)
		loader->imports[MAIN_FILE] = live_take_import(loader->live);
	return !*cancelled;
}

/*
 * Partial profiles are not shown in a comparison, where they would mislead, or in a reload, where
 * the first profile stays on screen.
 */
static void load(void *context)
{
	struct loader *loader = context;
	bool shows_partial = !loader->imports[BASE_FILE] && !loader->is_reloading;

	if (loader->top && !loader->is_reloading && !follow_recorder(loader))
		return;
	for (size_t i = 0; i < FILE_COUNT && loader->imports[i] && !loader->error; i++) {
		struct import *import = loader->imports[i];
		struct refresh last = { 0 };

		while (!import_is_done(import) && import_step(import, &loader->error))
			if (shows_partial && !loader->top && !loader->paused &&
			    is_time_to_refresh(import, &loader->progress, &last))
				offer_partial(loader, import, &last);
		if (!loader->error)
			loader->profiles[i] = import_finish(import, &loader->error);
	}
	if (loader->live && loader->profiles[MAIN_FILE])
		live_set_origin(loader->live, loader->profiles[MAIN_FILE]);
}

static void ignore_frames(void *context G_GNUC_UNUSED, size_t index G_GNUC_UNUSED,
			  const struct source_frame *frames G_GNUC_UNUSED,
			  size_t count G_GNUC_UNUSED)
{
}

static void find_names(void *context)
{
	struct loader *loader = context;

	/* What the load and its partial profiles freed would otherwise stay with the process. */
	malloc_trim(0);
	for (size_t i = 0; i < FILE_COUNT && loader->named[i]; i++)
		loader->names[i] = names_new(loader->named[i], true, &loader->progress);

	/* Reads in advance the line table that the status line will probably need. */
	if (!progress_cancelled(&loader->progress))
		profile_find_source(loader->named[MAIN_FILE], loader->typical.object,
				    &loader->typical.offset, 1, SOURCE_INLINES_AND_LINES, 1,
				    ignore_frames, NULL);
}

static void start(struct loader *loader, void (*work)(void *context))
{
	loader->progress.cancelled = false;
	progress_begin(&loader->progress, NULL, 0);
	job_start(&loader->job, work, loader, loader->wake_fd);
}

static struct location typical_location(const struct profile *profile)
{
	const struct samples *samples = &profile->samples;

	if (!samples->count)
		return (struct location){ .object = UNKNOWN_OBJECT };
	return profile->locations[sequences_get(profile->stacks, samples->stack[samples->count / 2])
					  ->items[0]];
}

static void begin_live(struct loader *loader)
{
	struct live_options options = loader->top->live;

	options.name = loader->paths[MAIN_FILE]->pdata[0];
	options.load = &loader->options;
	recorder_prepare_live(loader->top->recorder, &options);
	loader->live = live_new(&options);
}

void loader_init(struct loader *loader, const struct browser_options *options, int wake_fd)
{
	const GPtrArray *base_paths = options->base_paths;
	const GPtrArray *given[FILE_COUNT] = { options->paths, base_paths };

	*loader = (struct loader){ .options = load_options_copy(&options->load),
				   .wake_fd = wake_fd,
				   .top = options->top };
	loader->options.inlines = false;
	for (size_t i = 0; i < FILE_COUNT; i++) {
		GPtrArray *own = loader->paths[i] = g_ptr_array_new_with_free_func(g_free);
		struct import_options import = { .load = &loader->options,
						 .progress = &loader->progress,
						 .in_batches = !base_paths || !base_paths->len };

		for (guint at = 0; given[i] && at < given[i]->len; at++)
			g_ptr_array_add(own, g_strdup(given[i]->pdata[at]));
		if (own->len && !loader->top)
			loader->imports[i] =
				import_new((const char *const *)own->pdata, own->len, &import);
	}
	if (loader->top)
		begin_live(loader);
	start(loader, load);
}

static void join(struct loader *loader)
{
	job_join(&loader->job);
	for (size_t i = 0; i < FILE_COUNT; i++)
		g_clear_pointer(&loader->named[i], profile_end_reading);

	struct profile *stale = atomic_exchange(&loader->partial, NULL);

	g_clear_pointer(&stale, profile_free);
}

bool loader_end_recording(struct loader *loader, GError **error)
{
	loader->progress.cancelled = true;
	join(loader);
	if (loader->error && loader->error->code != ERROR_CANCELLED) {
		g_propagate_error(error, g_steal_pointer(&loader->error));
		return false;
	}
	return true;
}

void loader_stop(struct loader *loader)
{
	loader->progress.cancelled = true;
	join(loader);
	for (size_t i = 0; i < FILE_COUNT; i++) {
		g_clear_pointer(&loader->names[i], names_free);
		g_clear_pointer(&loader->profiles[i], profile_free);
	}
	g_clear_error(&loader->error);
}

void loader_stop_naming(struct loader *loader)
{
	if (loader->named[MAIN_FILE])
		loader_stop(loader);
}

void loader_fini(struct loader *loader)
{
	loader_stop(loader);
	g_clear_pointer(&loader->live, live_free);
	for (size_t i = 0; i < FILE_COUNT; i++) {
		g_clear_pointer(&loader->imports[i], import_free);
		g_ptr_array_unref(loader->paths[i]);
	}
	load_options_fini(&loader->options);
}

bool loader_deliver(struct loader *loader, struct session *session, GError **error)
{
	join(loader);
	if (loader->error) {
		g_propagate_error(error, g_steal_pointer(&loader->error));
		loader_stop(loader);
		return false;
	}
	if (loader->profiles[MAIN_FILE])
		return session_open(session, g_steal_pointer(&loader->profiles[MAIN_FILE]),
				    g_steal_pointer(&loader->profiles[BASE_FILE]), error);
	return session_rename(session, g_steal_pointer(&loader->names[MAIN_FILE]),
			      g_steal_pointer(&loader->names[BASE_FILE]), error);
}

bool loader_deliver_partial(struct loader *loader, struct session *session)
{
	struct profile *partial = atomic_exchange(&loader->partial, NULL);

	return partial && session_open(session, partial, NULL, NULL);
}

void loader_refine(struct loader *loader, const struct session *session)
{
	loader->wants_inlines = !session_state(session)->selection->no_inline;
	if (loader_is_busy(loader) || !session->view || !loader->wants_inlines ||
	    session->profile->names->inlines || session->profile->partial)
		return;
	loader->named[MAIN_FILE] = session->profile;
	loader->named[BASE_FILE] = session->base_profile;
	for (size_t i = 0; i < FILE_COUNT && loader->named[i]; i++)
		profile_begin_reading(loader->named[i]);
	loader->typical = typical_location(session->profile);
	start(loader, find_names);
}

void loader_search_again(struct loader *loader, const char *directory)
{
	loader_stop(loader);
	if (directory)
		g_ptr_array_add(loader->options.symbols.debug_dirs, g_strdup(directory));
	else
		loader->options.symbols.debuginfod = true;
	for (size_t i = 0; i < FILE_COUNT && loader->imports[i]; i++)
		import_restart(loader->imports[i], &loader->options);
	loader->is_reloading = true;
	start(loader, load);
}
