#include "analysis/warnings.h"

#include "analysis/code_kind.h"
#include "analysis/jit_advice.h"
#include "analysis/machine.h"
#include "analysis/objects.h"
#include "analysis/recipes.h"
#include "analysis/run_length.h"
#include "analysis/stack_faults.h"
#include "analysis/unsampled.h"
#include "base/text.h"
#include "profile/code.h"
#include "profile/spans.h"
#include "symbols/downloads.h"

enum {
	NAMED_OBJECTS = 3,
	DEFAULT_DUMP_SIZE = 8192,
	LARGEST_DUMP_SIZE = 65528,
	TELLING_CPU_NS = 100000000,
};

/* The shares from which a warning is serious. */
static const double serious_loss = 0.001, serious_throttling = 0.01, serious_fault = 0.05,
		    serious_callerless = 0.1, serious_unsampled = 0.25;

static const char *const unwind_advice[UNWIND_END_COUNT] = {
	[UNWIND_STACK_MISSING] = "The stack was being paged in, the callers lie on another one "
				 "(sigaltstack, coroutines), or assembly code keeps their place "
				 "below the stack pointer. A larger dump would not help.",
	[UNWIND_NO_MAPPING] = "The code's mapping was lost or never recorded, or its unwind rules "
			      "are wrong.",
	[UNWIND_NO_FILE] = "Unwinding needs the exact files that ran. `perfdive objects` shows "
			   "which are missing; give them with --symfs or --debug-dir, or bring "
			   "them along with `perf archive`.",
	[UNWIND_NO_RULES] = "That code has neither unwind tables nor frame pointers. Build it with "
			    "-fasynchronous-unwind-tables, and give assembly .cfi directives. A "
			    "JVM that is not the recorded command needs -XX:+PreserveFramePointer.",
	[UNWIND_BAD_FRAME] = "The unwind rules did not fit the stack, as happens in code that "
			     "switches stacks and in assembly with wrong .cfi directives.",
	[UNWIND_TOO_DEEP] = "The outermost frames of such deep stacks are left out.",
	[UNWIND_UNEXPLAINED] = "Most often the stack dump was too short, so totals are too low. "
			       "Opening the perf.data itself tells why.",
};

static void warning_clear(void *pointer)
{
	struct warning *warning = pointer;

	g_free(warning->headline);
	g_free(warning->advice);
}

static G_GNUC_PRINTF(4, 5) void add(GArray *warnings, bool serious, const char *advice,
				    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *headline = g_strdup_vprintf(format, arguments);
	struct warning warning = { text_printable(headline), text_printable(advice), serious };

	va_end(arguments);
	g_array_append_val(warnings, warning);
}

static struct short_text percent(double share)
{
	struct short_text result = { "under 0.1%" };

	if (share >= 0.001)
		g_snprintf(result.text, sizeof result.text, "%.*f%%", share < 0.1, 100 * share);
	return result;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void add_of_files(GArray *warnings, const struct profile *profile, const GArray *entries)
{
	for (unsigned i = 0; i < entries->len; i++) {
		const struct damage *damage = &g_array_index(entries, struct damage, i);
		bool several = profile->source_count > 1;

		add(warnings, true, damage->advice, "%s%s%s", several ? damage->path : "",
		    several ? ": " : "", damage->text);
	}
}

static void add_damage(GArray *warnings, const struct profile *profile)
{
	const struct faults *faults = &profile->faults;
	uint64_t unreadable = faults->unreadable_records;

	add_of_files(warnings, profile, faults->damage);
	add_of_files(warnings, profile, faults->incidents);
	if (faults->only_counters)
		add(warnings, true, "`perf stat report` shows them. For samples, use perf record.",
		    "%s", ONLY_COUNTERS);
	else if (faults->recorded_samples == 0 && !faults->incidents->len)
		add(warnings, false,
		    "The command may have failed to start, or ended before its first sample was "
		    "due.",
		    "the recording has no samples");
	if (faults->unreadable_samples)
		add(warnings, true,
		    "They are malformed or belong to no recorded event, and are not counted.",
		    "%s unreadable sample%s", text_count(faults->unreadable_samples).text,
		    plural(faults->unreadable_samples));
	if (unreadable)
		add(warnings, true, "Names of threads and code may be missing for it.",
		    "%s unreadable record%s", text_count(unreadable).text, plural(unreadable));
	if (faults->hardware_trace)
		add(warnings, faults->recorded_samples == 0,
		    "`perf inject --itrace` turns it into samples.",
		    "the hardware trace is not decoded");
}

static void add_holdups(GArray *warnings, const struct profile *profile)
{
	const struct spans *spans = profile->spans;

	for (guint i = 0; spans && i < spans->deadlocks->len; i++)
		add(warnings, true,
		    "None of these waits has a timeout. Threads shows their stacks, and so does "
		    "`perfdive stacks PID` while the process lives.",
		    "deadlock: %s", (const char *)spans->deadlocks->pdata[i]);
	for (guint i = 0; spans && i < spans->throttled->len; i++) {
		const struct throttled_cgroup *cgroup =
			&g_array_index(spans->throttled, struct throttled_cgroup, i);

		add(warnings,
		    (double)cgroup->throttled_ns >=
			    serious_fault * (double)(profile->last_ns - profile->first_ns),
		    "Its threads could not run, however idle the machine was. Raise that limit "
		    "(cpu.max, docker --cpus, a pod's limits.cpu), or use fewer threads.",
		    "cgroup %s was throttled for %s at its limit of %.3g CPUs", cgroup->path,
		    text_duration(cgroup->throttled_ns).text, cgroup->cpus);
	}
}

static void add_open_waits(GArray *warnings, const struct view *view)
{
	const struct profile *profile = view->profile;
	bool shows_waits = false, knows_end = profile->sources->elapsed_ns || profile->partial;

	for (uint32_t i = 0; i < profile->event_count; i++)
		shows_waits |= view->takes_event[i] &&
			       (profile->events[i].waiting || profile->events[i].part_of != NO_ID);
	if (profile->faults.open_waits)
		add(warnings, shows_waits && !knows_end,
		    knows_end
			    ? "They count up to its end. A hang looks like this, and so does an "
			      "idle thread."
			    : "This recording does not say when it ended, so they count up to its "
			      "last record and may have been much longer.",
		    "%s wait%s had not ended when the recording did",
		    text_count(profile->faults.open_waits).text,
		    plural(profile->faults.open_waits));
	if (shows_waits && profile->spans && profile->spans->cut_waits)
		add(warnings, true,
		    "A thread may have run meanwhile, so that time counts as no wait.",
		    "%s wait%s cut short or left out where records were lost",
		    text_count(profile->spans->cut_waits).text, plural(profile->spans->cut_waits));
	if (!shows_waits && view_event(view)->lasts && profile->spans && profile->spans->lost_spans)
		add(warnings, true,
		    "Their two ends may not belong together. Spans need every event, so record "
		    "them without -c and -F.",
		    "%s span%s left out where records were lost or events skipped",
		    text_count(profile->spans->lost_spans).text,
		    plural(profile->spans->lost_spans));
}

static void add_unplaced_waits(GArray *warnings, const struct view *view)
{
	const struct profile *profile = view->profile;
	uint64_t untimed_ns = view_untimed_period(view);

	if (untimed_ns)
		add(warnings, true,
		    "perf record --off-cpu adds up its shorter waits over the whole recording. "
		    "Use " WAITS_RECIPE " instead, or lower --off-cpu-thresh.",
		    "waits of %s in all have no time, and are left out",
		    text_duration(untimed_ns).text);
	for (uint32_t id = 0; id < profile->event_count; id++) {
		const struct event *event = &profile->events[id];

		if (event->state == WAIT_UNSPLIT && event->total.period &&
		    view_event(view)->part_of != NO_ID && view_event(view)->state != WAIT_PREEMPTED)
			add(warnings,
			    event->total.period > profile->events[event->part_of].total.period / 20,
			    "Those waits are off-cpu:blocked+runnable. Record with " WAKEUP_RECIPE
			    " to split them.",
			    "waits of %s have no recorded wake-up, so sleep cannot be told from "
			    "queueing",
			    text_duration(event->total.period).text);
	}
}

/* A rate thins out only clocks and counters: a tracepoint is recorded each time. */
static bool is_mostly_tracepoints(const struct profile *profile)
{
	uint64_t samples = 0;

	for (uint32_t id = 0; id < profile->event_count; id++)
		if (!profile->events[id].derived && profile->events[id].traits & EVENT_HAS_FIELDS)
			samples += profile->events[id].total.samples;
	return samples > profile->faults.recorded_samples / 2;
}

static char *loss_advice(const struct profile *profile)
{
	return g_strconcat(
		"The kernel's buffers were not emptied in time, so busy moments are "
		"under-counted. ",
		is_mostly_tracepoints(profile) ? "Record fewer tracepoints or processes"
					       : "Record with a lower -F",
		profile->faults.by_perfdive
			? ", or with --call-graph fp. A higher ulimit -l gives larger buffers."
			: ", or give perf record larger buffers (-m 16M) or --threads.",
		NULL);
}

static void add_losses(GArray *warnings, const struct profile *profile)
{
	const struct faults *faults = &profile->faults;
	double samples = (double)faults->recorded_samples, lost = (double)faults->lost;
	g_autofree char *advice = faults->lost ? loss_advice(profile) : NULL;

	if (faults->lost)
		add(warnings, lost >= serious_loss * (samples + lost), advice,
		    "%s record%s lost (%s)", text_count(faults->lost).text, plural(faults->lost),
		    percent(lost / (samples + lost)).text);
	if (faults->throttles)
		add(warnings, (double)faults->throttles >= serious_throttling * samples,
		    "The kernel paused sampling, so those moments are under-counted. Record with a "
		    "lower -F or a larger -c, or raise kernel.perf_event_max_sample_rate.",
		    "sampling was throttled %s time%s", text_count(faults->throttles).text,
		    plural(faults->throttles));
	if (faults->filtered)
		add(warnings, false, "They were dropped on purpose, by perf record --filter.",
		    "%s sample%s filtered out while recording", text_count(faults->filtered).text,
		    plural(faults->filtered));
}

static void add_unsampled_time(GArray *warnings, const struct profile *profile)
{
	uint32_t id = profile_find_cpu_event(profile);
	double cpu_ns = (double)profile_run_length(profile).cpu_ns;

	if (id == NO_ID || cpu_ns < TELLING_CPU_NS || profile->partial ||
	    profile->events[id].unit != UNIT_NANOSECONDS ||
	    profile->events[id].side != COUNTS_USER || profile->faults.lost ||
	    profile->faults.throttles || profile->faults.filtered)
		return;

	double share = 1 - (double)profile->events[id].total.period / cpu_ns;

	if (share >= serious_unsampled)
		add(warnings, true,
		    "Only user space was sampled. That time was spent in the kernel, or in "
		    "children that --no-inherit left out. To sample the kernel, record without :u, "
		    "as root or after sysctl kernel.perf_event_paranoid=1.",
		    "%s of the CPU time has no samples", percent(share).text);
}

static void add_placeholders(GArray *warnings, const struct view *view)
{
	const struct faults *faults = &view->profile->faults;
	double unsampled = view_placeholder_share(view, NOT_SAMPLED_OFFSET);
	double stackless = view_placeholder_share(view, NO_STACK_OFFSET);
	g_autofree char *advice = g_strconcat(
		"The kernel counted that time, and no sample fell in it. ",
		view_event(view)->side == COUNTS_USER
			? "The kernel was not sampled: record as root, or after sysctl "
			  "kernel.perf_event_paranoid=1. "
			: "",
		faults->lost || faults->throttles ? "Some samples were lost or throttled. " : "",
		faults->by_timers ? "Timers sample only at the kernel's tick, and not while a "
				    "process starts or ends."
				  : "A thread that ends within one period gets no sample: a higher "
				    "-F, or -a, shows it.",
		NULL);

	if (unsampled > 0)
		add(warnings, unsampled >= serious_fault, advice, "%s of the time is [not sampled]",
		    percent(unsampled).text);
	if (stackless > 0)
		add(warnings, stackless >= serious_fault,
		    view_event(view)->is_estimate ? "Reading a sleeping thread's stack needs the "
						    "right to trace it: record as "
						    "root, start it with perfdive record, or set "
						    "sysctl kernel.yama.ptrace_scope=0."
						  : "Threads left their CPUs too often for each "
						    "stack and waker to be taken. The "
						    "waits' lengths are exact, and the CPU samples "
						    "show the calls that wait.",
		    "%s of the cost is in waits with [no stack]", percent(stackless).text);
}

static char *dump_size_advice(const struct faults *faults)
{
	uint64_t size = faults->stack_dump_size;

	if (faults->by_timers)
		return g_strdup("Their outer callers are missing, so totals are too low. A "
				"coroutine's stack is read further if it has frame pointers: build "
				"with -fno-omit-frame-pointer.");
	if (faults->by_perfdive)
		return g_strconcat(
			"Their outer callers are missing, so totals are too low. Frame pointers "
			"continue a stack for up to kernel.perf_event_max_stack frames: build "
			"with -fno-omit-frame-pointer.",
			size < LARGEST_DUMP_SIZE
				? " Or give --call-graph dwarf,65528, which may need a "
				  "higher ulimit -l."
				: "",
			NULL);
	if (size >= LARGEST_DUMP_SIZE)
		return g_strdup("The dump is as large as it can be. Build with "
				"-fno-omit-frame-pointer and use perf record --call-graph fp.");
	return g_strdup_printf(
		"Their outer callers are missing, so totals are too low. Use perf "
		"record --call-graph dwarf,%u, with a lower -F to keep the file small.",
		(unsigned)CLAMP(4 * size, DEFAULT_DUMP_SIZE, LARGEST_DUMP_SIZE));
}

static void add_unwind_ends(GArray *warnings, const struct profile *profile,
			    const struct stack_faults *faults)
{
	for (enum unwind_end end = 0; end < UNWIND_END_COUNT; end++) {
		double share = faults->cut[end];

		if (share == 0)
			continue;

		g_autofree char *advice = end == UNWIND_STACK_SHORT
						  ? dump_size_advice(&profile->faults)
						  : g_strdup(unwind_advice[end]);

		add(warnings, share >= serious_fault, advice, "%s of the stacks are cut short (%s)",
		    percent(share).text, unwind_end_text(end));
	}
	if (profile->faults.lacks_stack_ends)
		add(warnings, false, "perfdive 0.2.0 and earlier did not store that. Record again.",
		    "the file does not say whether its stacks are whole");
}

static void add_chain_faults(GArray *warnings, const struct view *view,
			     const struct stack_faults *faults)
{
	if (!view_has_callers(view))
		add(warnings, false,
		    "Totals equal self costs and trees are flat. perfdive record takes stacks by "
		    "default, and perf record -g does for code with frame pointers.",
		    "no call stacks were recorded");
	if (faults->capped > 0)
		add(warnings, faults->capped >= serious_fault,
		    "Their outer callers are missing. Raise the sysctl "
		    "kernel.perf_event_max_stack, and any depth in --call-graph fp,DEPTH.",
		    "%s of the stacks are cut short at the limit of %u frames",
		    percent(faults->capped).text, view_chain_limit(view));

	/* Most C libraries keep no frame pointers, so some of this is in every profile. */
	if (faults->callerless > 0)
		add(warnings, faults->callerless >= serious_callerless,
		    "That code keeps no frame pointers, so totals are too low. Record with "
		    "--call-graph dwarf, or build with -fno-omit-frame-pointer.",
		    "%s of the stacks have no callers for lack of frame pointers",
		    percent(faults->callerless).text);
}

/* Objects that share a trait, of which only the first few are named. */
struct object_names {
	GString *text;
	unsigned count;
};

static void object_names_fini(struct object_names *names)
{
	g_string_free(names->text, true);
}

static void object_names_add(struct object_names *names, const struct object_row *row)
{
	if (names->count < NAMED_OBJECTS)
		g_string_append_printf(names->text, "%s%s", names->count ? ", " : "",
				       row->object->name);
	else if (names->count == NAMED_OBJECTS)
		g_string_append(names->text, " and others");
	names->count++;
}

static void add_unnamed(GArray *warnings, const struct view *view,
			const struct stack_faults *faults, const struct object_list *objects)
{
	SCOPED(object_names) names = { g_string_new(NULL), 0 };
	bool kernel_is_hidden = false, is_generated = false;

	for (size_t i = 0; objects && i < objects->row_count; i++) {
		const struct object_row *row = &objects->rows[i];

		if (row->unnamed.samples && object_is_hidden_kernel(row->object))
			kernel_is_hidden = true;
		else if (row->unnamed.samples && row->object->kind == OBJECT_MEMORY)
			is_generated = true;
		else if (row->unnamed.samples)
			object_names_add(&names, row);
	}

	g_autoptr(GString) advice = g_string_new(
		kernel_is_hidden ? "The kernel has no names: " HIDDEN_KERNEL_FIX "." : NULL);

	if (is_generated)
		g_string_append_printf(advice, "%sGenerated code has no names: " JIT_FIX ".",
				       advice->len ? " " : "");
	if (names.count)
		g_string_append_printf(
			advice,
			"%s is in %s. `perfdive objects` and the Objects view say why, and which "
			"of "
			"--debug-dir, --symfs, --kallsyms and --debuginfod would help.",
			advice->len ? " The rest" : "It", names.text->str);

	g_autofree char *command =
		faults->unnamed >= serious_fault ? jit_advice_command(view, NULL) : NULL;

	if (faults->unnamed > 0)
		add(warnings, faults->unnamed >= serious_fault, advice->str,
		    "%s of the cost is in unnamed code%s%s%s", percent(faults->unnamed).text,
		    command ? "; for names, run `" : "", command ? command : "",
		    command ? "`" : "");
}

/* A runtime's frame that stands for functions which have no code of their own. */
struct interpreter {
	const char *frame;
	bool is_generated;
	const char *hidden, *advice;
};

static bool is_frame_of(const struct function *function, const struct interpreter *interpreter)
{
	return strcmp(function->name, interpreter->frame) == 0 &&
	       (!interpreter->is_generated || code_kind_of(function) == CODE_JIT);
}

static void add_interpreted(GArray *warnings, const struct names *names)
{
	static const struct interpreter interpreters[] = {
		{ .frame = "Interpreter",
		  .is_generated = true,
		  .hidden = "Java methods that were not compiled yet",
		  .advice = "To have more of them compiled early, give java "
			    "-XX:Tier3BackEdgeThreshold=500 -XX:Tier3InvocationThreshold=20." },
		{ .frame = "Builtins_InterpreterEntryTrampoline",
		  .hidden = "JavaScript calls that were deoptimised",
		  .advice = "Those functions' totals are too low. node --no-use-osr avoids most of "
			    "that, but can slow long loops." },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++) {
		uint32_t id = 0;

		while (id < names->function_count &&
		       !is_frame_of(names->functions[id], &interpreters[i]))
			id++;
		if (id < names->function_count)
			add(warnings, false, interpreters[i].advice, "%s are named %s",
			    interpreters[i].hidden, interpreters[i].frame);
	}
}

static bool was_refused(const struct object_list *objects, const struct object_row *row)
{
	OWNED(search_log) *log = object_row_log(objects, row);

	return search_log_has_refusal(log);
}

/* The kernel's names may come from another file, which would hide that the option had no effect. */
static void add_refused_kernel_files(GArray *warnings, const struct faults *faults)
{
	if (faults->vmlinux_refusal)
		add(warnings, true, "Give the vmlinux of the kernel that was recorded.",
		    "--vmlinux was refused: %s", faults->vmlinux_refusal);
	if (faults->kallsyms_refusal)
		add(warnings, true, "Give the kallsyms of the kernel that was recorded.",
		    "--kallsyms was refused: %s", faults->kallsyms_refusal);
}

/* Debug files are opened after the load, so this is not among its faults. */
static void add_unmapped_file(GArray *warnings, const struct profile *profile)
{
	const struct symbolizer *asked = NULL;
	const char *file = NULL;

	for (uint32_t id = 0; id < profile->object_count && !file; id++) {
		struct symbolizer *symbolizer = profile->objects[id].symbolizer;

		if (symbolizer && symbolizer != asked)
			file = symbolizer_unmapped_file(symbolizer);
		asked = symbolizer;
	}
	if (file)
		add(warnings, true,
		    "Raise the limit on address space (ulimit -v), or use fewer --jobs.",
		    "names may be missing: %s", file);
}

static void add_silent_servers(GArray *warnings)
{
	g_autofree char *servers = downloads_silent_servers();

	if (servers)
		add(warnings, true,
		    "It was not asked again. Check the network, or take it out of DEBUGINFOD_URLS.",
		    "names may be missing: debuginfod got no answer from %s", servers);
}

static void add_files(GArray *warnings, const struct object_list *objects)
{
	SCOPED(object_names) refused = { g_string_new(NULL), 0 };
	SCOPED(object_names) unverified = { g_string_new(NULL), 0 };

	for (size_t i = 0; i < objects->row_count; i++) {
		const struct object_row *row = &objects->rows[i];
		enum trust trust = profile_object_trust(objects->view->profile, row->object_id);

		if (trust == TRUST_UNVERIFIED)
			object_names_add(&unverified, row);
		else if (trust == TRUST_NO_FILE && was_refused(objects, row))
			object_names_add(&refused, row);
	}
	if (refused.count)
		add(warnings, false,
		    "These files may differ from those that ran, and would give wrong names. "
		    "`perfdive objects` says why; give the right files with --symfs or "
		    "--debug-dir.",
		    "files were refused for %s", refused.text->str);
	/* perfdive's recorder stores the names from the files of the running program. */
	if (unverified.count && !objects->view->profile->faults.by_perfdive)
		add(warnings, false,
		    "There is no build ID to compare, but the other checks passed. "
		    "perf record --buildid-mmap keeps the IDs also with -z, pipes and kills.",
		    "names are unverified for %s", unverified.text->str);
}

/* `objects` is NULL where only the headlines of serious warnings are wanted. */
static GArray *collect(const struct view *view, const struct stack_faults *faults,
		       const struct object_list *objects)
{
	GArray *warnings = g_array_new(false, false, sizeof(struct warning));

	g_array_set_clear_func(warnings, warning_clear);
	add_holdups(warnings, view->profile);
	add_damage(warnings, view->profile);
	add_losses(warnings, view->profile);
	add_unsampled_time(warnings, view->profile);
	add_placeholders(warnings, view);
	add_open_waits(warnings, view);
	add_unplaced_waits(warnings, view);
	add_refused_kernel_files(warnings, &view->profile->faults);
	add_unmapped_file(warnings, view->profile);
	add_silent_servers(warnings);
	add_unnamed(warnings, view, faults, objects);
	add_unwind_ends(warnings, view->profile, faults);
	add_chain_faults(warnings, view, faults);
	if (objects) {
		add_interpreted(warnings, view->profile->names);
		add_files(warnings, objects);
	}
	return warnings;
}

static int compare_seriousness(const void *a, const void *b)
{
	const struct warning *first = a, *second = b;

	return COMPARE(second->serious, first->serious);
}

GArray *warnings_list(struct view *view)
{
	OWNED(object_list) *objects = object_list_new(view);
	struct stack_faults faults = stack_faults_count(view);
	GArray *warnings = collect(view, &faults, objects);

	g_array_sort(warnings, compare_seriousness);
	return warnings;
}

char *warnings_notice(const struct view *view)
{
	struct stack_faults faults = stack_faults_count(view);
	g_autoptr(GArray) warnings = collect(view, &faults, NULL);
	GString *line = g_string_new(NULL);

	for (unsigned i = 0; i < warnings->len; i++) {
		const struct warning *warning = &g_array_index(warnings, struct warning, i);

		if (warning->serious)
			g_string_append_printf(line, "%s%s", line->len ? "; " : "",
					       warning->headline);
	}
	return g_string_free(line, line->len == 0);
}

struct warning_shares warning_shares_of(const struct view *view)
{
	struct stack_faults faults = stack_faults_count(view);
	double cut_share = faults.capped;

	for (enum unwind_end end = 0; end < UNWIND_END_COUNT; end++)
		cut_share += faults.cut[end];
	return (struct warning_shares){
		.unnamed = faults.unnamed,
		.cut = cut_share >= serious_fault ? cut_share : 0,
		.broken = faults.callerless >= serious_callerless ? faults.callerless : 0,
	};
}
