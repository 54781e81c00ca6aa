#include "live/sampler.h"

#include "live/proc/processes.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	SHORTEST_SLICE_NS = 100000
};

static const struct sampler_kind *const kinds[] = { &kernel_sampler, &timer_sampler,
						    &perf_sampler };

static const struct sampler_kind *find_named(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (strcmp(name, kinds[i]->name) == 0)
			return kinds[i];
	error_set(error, ERROR_USAGE, "--sampler takes kernel, timer or perf");
	return NULL;
}

/* Where none is allowed, the first that knows the words will say what it lacks. */
static const struct sampler_kind *find_fitting(const struct recorder_options *options,
					       const struct permissions *permissions)
{
	const struct sampler_kind *refused = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (kinds[i]->unknown_word(options))
			continue;
		if (!kinds[i]->needs_events || !permissions->refusal)
			return kinds[i];
		refused = refused ? refused : kinds[i];
	}
	return refused ? refused : &perf_sampler;
}

const struct sampler_kind *sampler_choose(const struct recorder_options *options,
					  const struct permissions *permissions, GError **error)
{
	const struct sampler_kind *kind = options->sampler ? find_named(options->sampler, error)
							   : find_fitting(options, permissions);
	const char *word = kind ? kind->unknown_word(options) : NULL;

	if (word)
		error_set(error, ERROR_USAGE, "the %s sampler does not take %s", kind->name, word);
	return word ? NULL : kind;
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

/*
 * The command's threads share the CPUs with us, and may be many. Root can come before them. Anyone
 * can ask for short turns, which from Linux 6.12 on come sooner.
 */
void sampler_hurry(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} request = { .size = sizeof request, .runtime_ns = SHORTEST_SLICE_NS };

	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	request.nice = getpriority(PRIO_PROCESS, 0);
	syscall(SYS_sched_setattr, 0, &request, 0);
}
