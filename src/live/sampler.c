#include "live/sampler.h"

#include "live/proc/processes.h"

#include <sys/resource.h>
#include <unistd.h>

static const struct sampler_kind *const kinds[] = { &kernel_sampler, &perf_sampler };

const struct sampler_kind *sampler_choose(const struct recorder_options *options, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const char *word = kinds[i]->unknown_word(options);
		bool is_last = i + 1 == G_N_ELEMENTS(kinds);

		if (options->sampler ? strcmp(options->sampler, kinds[i]->name) != 0
				     : word && !is_last)
			continue;
		if (word)
			error_set(error, ERROR_USAGE, "the %s sampler does not take %s",
				  kinds[i]->name, word);
		return word ? NULL : kinds[i];
	}
	error_set(error, ERROR_USAGE, "--sampler takes kernel or perf");
	return NULL;
}

struct sampler *sampler_new(const struct sampler_kind *kind, const struct sampler_request *request,
			    GError **error)
{
	OWNED(sampler) *sampler = g_malloc0(kind->size);

	sampler->kind = kind;
	sampler->request = *request;
	sampler->arrivals = arrivals_new(request->observer);
	sampler->description = g_string_new(NULL);
	sampler->limitations = g_string_new(NULL);
	return kind->start(sampler, error) ? g_steal_pointer(&sampler) : NULL;
}

void sampler_free(struct sampler *sampler)
{
	sampler->kind->fini(sampler);
	arrivals_free(sampler->arrivals);
	g_string_free(sampler->description, true);
	g_string_free(sampler->limitations, true);
	g_free(sampler->failure);
	g_free(sampler);
}

void sampler_stop(struct sampler *sampler)
{
	int64_t never = 0;

	if (atomic_compare_exchange_strong(&sampler->stopped_us, &never, g_get_monotonic_time()))
		sampler->kind->stop(sampler);
}

void sampler_add_limitation(struct sampler *sampler, const char *format, ...)
{
	va_list arguments;

	if (sampler->limitations->len)
		g_string_append(sampler->limitations, "; ");
	va_start(arguments, format);
	g_string_append_vprintf(sampler->limitations, format, arguments);
	va_end(arguments);
}

void sampler_end(struct sampler *sampler)
{
	sampler->ended = true;
	arrivals_end(sampler->arrivals, g_get_monotonic_time());
}

GArray *sampler_list_processes(const struct sampler_request *request)
{
	if (request->target == TARGET_MACHINE)
		return proc_list_processes(PROC);
	if (request->target == TARGET_PROCESS && !request->options->no_inherit)
		return proc_list_tree(PROC, request->pids, getpid());
	return g_array_copy((GArray *)request->pids);
}

uint64_t raise_file_limit(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	getrlimit(RLIMIT_NOFILE, &files);
	return files.rlim_cur;
}
