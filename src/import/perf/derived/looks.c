#include "import/perf/derived/looks.h"

#include "format/script_frames.h"
#include "import/perf/derived/syscall_names.h"

enum {
	NAMED_THREADS = 6
};

static const char *name_syscall(struct profile *profile, const struct recording *recording,
				const struct sleep *sleep, GHashTable *names)
{
	bool is_32_bit = sleep->flags & SLEEP_OF_32_BIT_PROCESS;
	void *key = GUINT_TO_POINTER(2 * (uint32_t)sleep->syscall + is_32_bit);

	if (sleep->syscall >= 0 && !g_hash_table_contains(names, key)) {
		g_autoptr(GString) name = g_string_new(NULL);

		syscall_append_name(recording->arch, is_32_bit, sleep->syscall, "", name);
		g_hash_table_insert(names, key, (char *)profile_intern(profile, name->str));
	}
	return sleep->syscall >= 0 ? g_hash_table_lookup(names, key) : NULL;
}

uint32_t looks_event(const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;

	return recording_has_sleepers(recording) && file->attr_count == recording->attr_count
		       ? file->event_of_attr[file->attr_count - 1]
		       : NO_ID;
}

static void read_file(GArray *looks, struct profile *profile, const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;
	const struct source *source = &profile->sources[file->source];
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	uint32_t event = looks_event(file);

	if (event == NO_ID)
		return;
	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		struct seen_sleep look = { .row = row };
		struct sample sample;

		if (profile->samples.event[row] != event ||
		    !profile_row_sample(profile, row, &sample) ||
		    !sleep_decode(sample.raw, recording->swapped, &look.sleep) ||
		    !look.sleep.from_ns || look.sleep.from_ns >= FIRST_FAKE_TIME ||
		    !sample.period || sample.period >= FIRST_FAKE_TIME - look.sleep.from_ns)
			continue;
		look.syscall = name_syscall(profile, recording, &look.sleep, names);
		look.has_script_frames = chain_has_script_frame(sample.callchain);
		g_array_append_val(looks, look);
	}
}

GArray *looks_read(struct profile *profile, const struct perf_run *run)
{
	GArray *looks = g_array_new(false, false, sizeof(struct seen_sleep));

	for (guint i = 0; i < run->files->len; i++)
		read_file(looks, profile, perf_run_file(run, i));
	return looks;
}

void look_describe(const struct sleep *sleep, struct row_link *link)
{
	link->state = (uint8_t)sleep->state;
	link->for_lock = sleep->flags & SLEEP_FOR_LOCK;
	link->for_child = sleep->flags & SLEEP_FOR_CHILD;
}

static void add_events(struct wait_events *events, struct profile *profile, uint32_t origin)
{
	if (events->whole == NO_ID) {
		events->whole = events_add_lasting(profile, "off-cpu", origin, EVENT_HAS_SYSCALL,
						   EVENT_HAS_CPU_HOLDER);
		profile->events[events->whole].waiting = true;
		profile->events[events->whole].traits |= EVENT_HAS_STATE | EVENT_HAS_WEIGHTS_ONLY;
	}
	for (uint32_t id = events->whole; id < profile->event_count; id++)
		profile->events[id].is_estimate = true;
	wait_events_part(events, profile, WAIT_BLOCKED);
	wait_events_part(events, profile, WAIT_RUNNABLE);
}

void looks_estimate(const GArray *looks, uint32_t event, struct wait_events *events,
		    struct profile *profile, const struct throttling *throttling)
{
	add_events(events, profile, event);
	spans_reserve(profile, 2 * (size_t)looks->len);

	bool has_syscalls = profile->events[events->whole].traits & EVENT_HAS_SYSCALL;

	for (guint i = 0; i < looks->len; i++) {
		const struct seen_sleep *look = &g_array_index(looks, struct seen_sleep, i);
		bool queues = look->sleep.state == THREAD_RUNNABLE;
		uint64_t from_ns = look->sleep.from_ns;
		uint64_t to_ns = from_ns + profile->samples.period[look->row];
		struct wait wait = {
			.from_ns = from_ns,
			.queued_ns = queues ? from_ns : to_ns,
			.to_ns = to_ns,
			.asleep_as = WAIT_BLOCKED,
			.queued_as = WAIT_RUNNABLE,
			.is_throttled = queues && throttling_explains(
							  throttling,
							  profile_row_task(profile, look->row)->pid,
							  (struct time_range){ from_ns, to_ns }),
			.task = profile_row_task_id(profile, look->row),
			.link = { .opener = look->row, .closer = NO_ID },
		};

		look_describe(&look->sleep, &wait.link);
		if (has_syscalls && (look->syscall || queues))
			wait.link.labels[0] =
				spans_intern(profile, look->syscall ? look->syscall : NO_LABEL);
		if (wait.is_throttled)
			wait.link.labels[1] = spans_intern(profile, THROTTLED_LABEL);
		wait_events_add(events, profile, &wait);
	}
}

/* Takes the threads that it follows out of `last`, so that each cycle is found once. */
static void follow(const struct seen_sleep *start, GHashTable *last, struct profile *profile)
{
	g_autoptr(GString) text = g_string_new(NULL);
	uint32_t first_tid = profile_row_task(profile, start->row)->tid, tid = first_tid;
	unsigned count = 0;

	for (const struct seen_sleep *look = start;
	     look && g_hash_table_remove(last, GUINT_TO_POINTER(tid)); count++) {
		if (count < NAMED_THREADS)
			g_string_append_printf(text, "%s (%u)%s waits for ",
					       profile_row_task(profile, look->row)->name, tid,
					       count ? ", which" : "");
		tid = look->sleep.waits_for;
		look = g_hash_table_lookup(last, GUINT_TO_POINTER(tid));
	}
	if (!count || tid != first_tid)
		return;
	if (count > NAMED_THREADS)
		g_string_append_printf(text, "%u more, of which the last waits for ",
				       count - NAMED_THREADS);
	g_string_append(text, count == 1 ? "itself" : profile_row_task(profile, start->row)->name);
	g_ptr_array_add(profile->spans->deadlocks, (char *)profile_intern(profile, text->str));
}

static bool ran_own_code(const struct profile *profile, uint32_t row)
{
	const struct sequence *stack = sequences_get(profile->stacks, profile->samples.stack[row]);

	return stack->length && !object_in_kernel(profile_object(
					profile, profile->locations[stack->items[0]].object));
}

/* A thread that is killed runs too, but only in the kernel. */
static void drop_threads_that_ran_on(GHashTable *last, const struct profile *profile,
				     uint32_t look_row)
{
	const struct samples *samples = &profile->samples;
	const struct source *source = profile_row_source(profile, look_row);

	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		void *tid = GUINT_TO_POINTER(profile_row_task(profile, row)->tid);
		const struct seen_sleep *look = g_hash_table_lookup(last, tid);

		if (look && samples->event[row] != samples->event[look_row] &&
		    samples->time_ns[row] > samples->time_ns[look->row] &&
		    ran_own_code(profile, row))
			g_hash_table_remove(last, tid);
	}
}

/* It was none if one of its threads went on: to another wait, or in its own code. */
void looks_find_deadlocks(const GArray *looks, struct profile *profile)
{
	g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
	const struct seen_sleep *first = (const void *)looks->data, *suspect = NULL;

	for (guint i = 0; i < looks->len; i++) {
		if (first[i].sleep.state != THREAD_RUNNABLE)
			g_hash_table_insert(
				last,
				GUINT_TO_POINTER(profile_row_task(profile, first[i].row)->tid),
				(void *)&first[i]);
		if (first[i].sleep.flags & SLEEP_IN_DEADLOCK)
			suspect = &first[i];
	}
	if (!suspect)
		return;
	drop_threads_that_ran_on(last, profile, suspect->row);
	for (guint i = 0; i < looks->len; i++)
		if (first[i].sleep.flags & SLEEP_IN_DEADLOCK &&
		    g_hash_table_lookup(
			    last, GUINT_TO_POINTER(profile_row_task(profile, first[i].row)->tid)) ==
			    &first[i])
			follow(&first[i], last, profile);
}
