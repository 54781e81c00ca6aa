#include "live/perf/command.h"

#include "live/kernel/sizes.h"
#include "live/perf_flags.h"

enum {
	/* perf sends each copy whole through its pipe, so it needs more time than we do. */
	RING_FACTOR = 4,
	LARGEST_RING = 32 << 20,
	ALL_RINGS_SIZE = 256 << 20,
};

G_GNUC_NULL_TERMINATED static void add(GPtrArray *words, ...)
{
	va_list arguments;

	va_start(arguments, words);
	for (const char *word; (word = va_arg(arguments, const char *));)
		g_ptr_array_add(words, g_strdup(word));
	va_end(arguments);
}

static bool user_gave(const struct recorder_options *options, const char *letter, const char *name)
{
	for (char **flag = options->perf_flags; flag && *flag; flag++)
		if (g_str_has_prefix(*flag, letter) || g_str_has_prefix(*flag, name))
			return true;
	return false;
}

const char *perf_flag_against_looks(const struct recorder_options *options)
{
	static const char *const flags[][2] = { { "-k", "--clockid" }, { "-D", "--delay" },
						{ "-C", "--cpu" },     { "-G", "--cgroup" },
						{ "-u", "--uid" },     { "-t", "--tid" } };

	for (char **word = options->perf_flags; word && *word; word++) {
		bool is_our_clock = strstr(*word, "mono")
					    ? !strstr(*word, "raw")
					    : word[1] && g_str_has_prefix(word[1], "mono") &&
						      !strstr(word[1], "raw");

		for (size_t i = is_our_clock; i < G_N_ELEMENTS(flags); i++)
			if (g_str_has_prefix(*word, flags[i][0]) ||
			    g_str_has_prefix(*word, flags[i][1]))
				return flags[i][1];
	}
	return NULL;
}

static struct sampling_load load_of(const struct recorder_options *options, unsigned cpus)
{
	return (struct sampling_load){
		.cpus = cpus,
		.frequency = options->frequency ? options->frequency : default_frequency(cpus),
		.has_bursts = options->waits || options->syscalls,
		.copies_stacks = g_str_has_prefix(options->call_graph, "dwarf"),
	};
}

size_t perf_wanted_ring_size(const struct recorder_options *options, unsigned cpus)
{
	size_t size = wanted_ring_size(load_of(options, cpus));

	return size * RING_FACTOR <= MIN(LARGEST_RING, ALL_RINGS_SIZE / cpus) ? size * RING_FACTOR
									      : size;
}

/* perf's -F would thin out a tracepoint too. */
static bool gave_tracepoint(const struct recorder_options *options)
{
	for (char **word = options->perf_flags; word && *word; word++) {
		const char *events = perf_flag_value(&word, "-e", "--event");

		if (events &&
		    g_regex_match_simple(":(?![ukhIGHpPSDWeb]+\\b)", events, G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

/* The clock needs no hardware counter, and is one event on CPUs with several kinds of cores. */
static void add_events(GPtrArray *words, const struct recorder_options *options,
		       const struct perf_machine *machine)
{
	int most = kernel_setting("perf_event_max_sample_rate");
	unsigned frequency = MIN(load_of(options, machine->cpus).frequency,
				 most > 0 ? (unsigned)most : UINT_MAX);

	if (options->waits || options->syscalls) {
		add(words, "-e", NULL);
		g_ptr_array_add(words,
				g_strdup_printf("cpu-clock/freq=%u,name=cpu-clock/", frequency));
	}
	if (options->syscalls)
		add(words, "-e", "raw_syscalls:sys_enter", "-e",
		    "raw_syscalls:sys_exit/call-graph=no/", NULL);
	if (options->waits)
		add(words, "-e", "context-switches/period=1/", "--switch-events",
		    machine->has_wakeups ? "-e" : NULL, "sched:sched_waking", NULL);
	if (options->waits || options->syscalls)
		return;
	if (!user_gave(options, "-e", "--event"))
		add(words, "-e", "cpu-clock", NULL);
	if (options->frequency ||
	    !(user_gave(options, "-c", "--count") || gave_tracepoint(options))) {
		add(words, "-F", NULL);
		g_ptr_array_add(words, g_strdup_printf("%u", frequency));
	}
}

static void add_stacks(GPtrArray *words, const struct recorder_options *options,
		       const struct perf_machine *machine)
{
	struct sampling_load load = load_of(options, machine->cpus);
	const char *method = options->call_graph;

	add(words, "--call-graph", NULL);
	if (strcmp(method, "dwarf") == 0)
		g_ptr_array_add(words, g_strdup_printf("dwarf,%u",
						       copy_size_for(load, machine->ring_size /
										   RING_FACTOR)));
	else /* A deferred chain is the same, but comes only when a wait ends. */
		g_ptr_array_add(words, g_strndup(method, strlen(method) -
								 (g_str_has_suffix(method, ",defer")
									  ? strlen(",defer")
									  : 0)));

	/* With stack copies perf records data addresses and maps, which only its unwinder needs. */
	if (load.copies_stacks && !user_gave(options, "-d", "--data"))
		add(words, "--no-data",
		    strstr(machine->help, "--data-mmap") ? "--no-data-mmap" : NULL, NULL);
	/* Newer kernels refuse an ordinary user unless kernel frames are excluded. */
	if (!machine->permissions.samples_kernel && !machine->permissions.refusal)
		add(words, "--user-callchains", NULL);
	add(words, "-m", NULL);
	g_ptr_array_add(words, g_strdup_printf("%zuK", machine->ring_size / 1024));
}

/* perf would wait out a plain delay before it tells us that it is ready, so we keep that time. */
static void add_user_flags(struct perf_command *command, const struct recorder_options *options)
{
	for (char **word = options->perf_flags; word && *word; word++) {
		const char *delay = perf_flag_value(&word, "-D", "--delay");
		guint64 ms = 0;
		bool is_plain =
			delay && g_ascii_string_to_unsigned(delay, 10, 0, INT_MAX, &ms, NULL);

		if (delay && (ms || !is_plain))
			g_ptr_array_add(command->words,
					g_strconcat("--delay=", ms ? "-1" : delay, NULL));
		else if (!delay)
			add(command->words, *word, NULL);
		command->is_delayed |= delay && (ms || !is_plain);
		command->delay_us = delay ? 1000 * (int64_t)ms : command->delay_us;
	}
}

struct perf_command perf_command_of(const struct recorder_options *options, const char *pids,
				    const struct perf_machine *machine)
{
	static const struct {
		enum attr_flag flag;
		const char *word;
	} optional[] = { { ATTR_BUILD_ID, "--buildid-mmap" },
			 { ATTR_CGROUP, "--all-cgroups" },
			 { ATTR_NAMESPACES, "--namespaces" } };
	GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, true);
	struct perf_command command = { .words = words };

	add(words, "perf", "record", NULL);
	add_events(words, options, machine);
	add_stacks(words, options, machine);
	add(words, "--sample-cpu", NULL);
	if (!user_gave(options, "-k", "--clockid"))
		add(words, "-k", "monotonic", NULL); /* the clock of jitdumps */
	for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
		if (machine->permissions.flags & ATTR_BIT(optional[i].flag))
			add(words, optional[i].word, NULL);
	/* Watching for BPF programs makes perf take a second to end. */
	if (pids)
		add(words, "--no-bpf-event", NULL);
	if (options->no_inherit)
		add(words, "--no-inherit", NULL);
	add_user_flags(&command, options);
	add(words, pids ? "-p" : "-a", pids, NULL);
	add(words, "-o", "-", NULL);

	/* An event can have a method of its own. */
	for (guint i = 0; i < words->len; i++)
		command.copies_stacks |= strstr(words->pdata[i], "dwarf") != NULL;
	return command;
}
