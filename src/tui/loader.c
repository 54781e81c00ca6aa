#include "tui/loader.h"

static void load(void *context)
{
	struct loader *loader = context;

	for (size_t i = 0; i < FILE_COUNT && loader->paths[i] && !loader->error; i++)
		loader->profiles[i] = profile_open(loader->paths[i], &loader->options,
						   &loader->progress, &loader->error);
}

static void ignore_frames(void *context G_GNUC_UNUSED, size_t index G_GNUC_UNUSED,
			  const struct source_frame *frames G_GNUC_UNUSED,
			  size_t count G_GNUC_UNUSED)
{
}

static void find_names(void *context)
{
	struct loader *loader = context;

	for (size_t i = 0; i < FILE_COUNT && loader->named[i]; i++) {
		struct profile *profile = loader->named[i];
		struct symbolizer *symbolizer = profile->symbolizer;

		if (loader->search_again)
			symbolizer = loader->symbolizers[i] = symbolizer_new(
				profile->model, &loader->options.symbols, &loader->progress);
		loader->names[i] = names_new(profile, symbolizer, true, &loader->progress);
	}
	/* So that the line table which the status line most likely needs is read here. */
	if (!progress_cancelled(&loader->progress))
		symbolizer_find_source(loader->names[MAIN_FILE]->symbolizer, loader->typical.object,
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

static void start_naming(struct loader *loader, const struct session *session, bool search_again)
{
	loader->named[MAIN_FILE] = session->profile;
	loader->named[BASE_FILE] = session->base_profile;
	loader->search_again = search_again;
	loader->typical = typical_location(session->profile);
	start(loader, find_names);
}

void loader_init(struct loader *loader, const char *path, const char *base_path,
		 const struct load_options *options, int wake_fd)
{
	struct symbol_options *symbols = &loader->options.symbols;
	const GPtrArray *directories = options->symbols.debug_dirs;

	*loader = (struct loader){
		.paths = { g_strdup(path), g_strdup(base_path) },
		.options = *options,
		.wake_fd = wake_fd,
	};
	loader->options.inlines = false;
	symbols->symfs = g_strdup(symbols->symfs);
	symbols->kallsyms = g_strdup(symbols->kallsyms);
	symbols->vmlinux = g_strdup(symbols->vmlinux);
	symbols->debug_dirs = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; directories && i < directories->len; i++)
		g_ptr_array_add(symbols->debug_dirs, g_strdup(directories->pdata[i]));
	start(loader, load);
}

void loader_stop(struct loader *loader)
{
	loader->progress.cancelled = true;
	job_join(&loader->job);
	for (size_t i = 0; i < FILE_COUNT; i++) {
		g_clear_pointer(&loader->names[i], names_free);
		g_clear_pointer(&loader->symbolizers[i], symbolizer_free);
		g_clear_pointer(&loader->profiles[i], profile_free);
	}
	g_clear_error(&loader->error);
}

void loader_fini(struct loader *loader)
{
	struct symbol_options *symbols = &loader->options.symbols;

	loader_stop(loader);
	g_free(loader->paths[MAIN_FILE]);
	g_free(loader->paths[BASE_FILE]);
	g_free(symbols->symfs);
	g_free(symbols->kallsyms);
	g_free(symbols->vmlinux);
	g_ptr_array_unref(symbols->debug_dirs);
}

bool loader_deliver(struct loader *loader, struct session *session, GError **error)
{
	job_join(&loader->job);
	if (loader->error) {
		g_propagate_error(error, g_steal_pointer(&loader->error));
		loader_stop(loader);
		return false;
	}
	if (loader->profiles[MAIN_FILE])
		return session_open(session, g_steal_pointer(&loader->profiles[MAIN_FILE]),
				    g_steal_pointer(&loader->profiles[BASE_FILE]), error);

	/* The profiles take the symbolizers over with the names. */
	memset(loader->symbolizers, 0, sizeof loader->symbolizers);
	return session_rename(session, g_steal_pointer(&loader->names[MAIN_FILE]),
			      g_steal_pointer(&loader->names[BASE_FILE]), error);
}

void loader_refine(struct loader *loader, const struct session *session)
{
	if (!loader_is_busy(loader) && session->view && !session->view->selection->no_inline &&
	    !session->profile->names->inlines)
		start_naming(loader, session, false);
}

static bool can_be_read_again(const char *path)
{
	return !path || (strcmp(path, "-") != 0 &&
			 g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
}

void loader_search_again(struct loader *loader, const struct session *session,
			 const char *directory)
{
	loader_stop(loader);
	if (directory)
		g_ptr_array_add(loader->options.symbols.debug_dirs, g_strdup(directory));
	else
		loader->options.symbols.debuginfod = true;
	if (session->profile->unwind_ends[UNWIND_NO_FILE] &&
	    can_be_read_again(loader->paths[MAIN_FILE]) &&
	    can_be_read_again(loader->paths[BASE_FILE]))
		start(loader, load);
	else
		start_naming(loader, session, true);
}
