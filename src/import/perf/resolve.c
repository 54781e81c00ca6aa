/* The load's main pass: every SAMPLE becomes a row, block by block, on all threads. */
#include "import/perf/state.h"

#include "base/parallel.h"
#include "base/placeholders.h"
#include "import/perf/stacks/chain_cache.h"
#include "import/perf/stacks/hidden_locations.h"
#include "import/perf/tasks.h"
#include "symbols/kernel_space.h"

enum {
	READ_AHEAD = 2048, /* in bytes; hardware prefetching stops at page boundaries */
	ROWS_AHEAD = 32,
	SAMPLES_PER_GROUP = 32, /* whose cache misses overlap */

	/* The table of stacks needs room for a whole pass, and a small table is faster. */
	SAMPLES_PER_PASS = 1 << 17,
	FED_SAMPLES_PER_WORKER = 1 << 13,
	UNREADABLE_ROW = UINT16_MAX, /* in the event column, until such rows are dropped */
};

#define MAX_ROWS 4000000000U

/* A sample whose row has all but its stack. */
struct open_row {
	struct sample sample;
	uint64_t key, moment, position;
	uint32_t row, space;
	uint16_t misc;
	bool has_key;
};

struct resolver_worker {
	struct open_row group[SAMPLES_PER_GROUP];
	size_t group_size;
	const struct perf_file *file; /* that the walker is for */
	unsigned batch;
	struct walker walker;
	unsigned index;
	struct traced_frame *traced; /* only for a trace_consumer */
	struct thread_cache threads;
	bool has_stack_ends; /* in this pass */
	uint64_t unreadable;
	uint16_t *traits; /* by event: the traits that are detected from samples */
};

struct block_job {
	const struct perf_file *file;
	const struct block *block;
	uint32_t first_row;
};

struct resolver {
	struct perf_import *import;
	struct profile *profile;
	struct resolver_worker **workers; /* made by their own threads, on first use */
	struct thread_table threads;
	struct chain_cache chains;
	unsigned batch;
	GArray *pieces;       /* of the current pass */
	uint32_t end_row;     /* after its last piece */
	uint8_t *stack_ends;  /* by row of the current pass */
	uint32_t empty_stack; /* with no_stacks */
};

static __attribute__((nonnull)) struct resolver_worker *
get_worker(struct resolver *resolver, unsigned index, const struct perf_file *file)
{
	struct resolver_worker *worker = resolver->workers[index];

	if (!worker)
		worker = resolver->workers[index] = g_new0(struct resolver_worker, 1);
	worker->index = index;
	if (!worker->traits)
		worker->traits = g_new0(uint16_t, resolver->profile->event_count);
	if (worker->file == file && worker->batch == resolver->batch)
		return worker;
	if (!worker->file)
		walker_init(&worker->walker, file->walk_context, resolver->import->locations);
	else if (worker->file != file)
		walker_change_context(&worker->walker, file->walk_context);
	walker_begin_batch(&worker->walker);
	locator_begin_batch(&worker->walker.locator, perf_run_links(file->run));
	thread_cache_reset(&worker->threads, file->run->model);
	worker->file = file;
	worker->batch = resolver->batch;
	return worker;
}

/* A store that misses the cache holds up all later ones. */
static inline __attribute__((always_inline)) void prefetch_columns(const struct samples *samples,
								   uint32_t row)
{
	row = MIN(row + ROWS_AHEAD, samples->capacity - 1);
	__builtin_prefetch(&samples->time_ns[row]);
	__builtin_prefetch(&samples->period[row]);
	__builtin_prefetch(&samples->position[row]);
	__builtin_prefetch(&samples->thread[row]);
	__builtin_prefetch(&samples->stack[row]);
	__builtin_prefetch(&samples->event[row]);
	__builtin_prefetch(&samples->cpu[row]);
}

/* --call-graph dwarf asks for a data address and source too, which most events cannot give. */
static unsigned memory_traits(const struct sample *sample)
{
	const uint64_t real_access = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE) |
				     PERF_MEM_S(OP, PFETCH) | PERF_MEM_S(OP, EXEC) |
				     PERF_MEM_S(LVL, HIT);

	return (sample->addr ? EVENT_HAS_DATA_ADDRESS : 0) |
	       (sample->data_src & real_access ? EVENT_HAS_DATA_SOURCE : 0);
}

static void mark_unreadable(struct samples *samples, struct resolver_worker *worker, uint32_t row)
{
	samples->event[row] = UNREADABLE_ROW;
	samples->stack[row] = NO_ID;
	worker->unreadable++;
}

/* One walk gives both the row's stack and the consumer's trace. */
static void trace_row(const struct trace_consumer *consumer, struct resolver_worker *worker,
		      const struct open_row *open)
{
	struct walker *walker = &worker->walker;
	struct sample sample = open->sample;

	consumer->complete(consumer->context, &sample);
	if (!worker->traced)
		worker->traced = g_new(struct traced_frame, MAX_STACK_DEPTH);
	walker->traced = worker->traced;
	walker_walk_sample(walker, &sample, open->misc, open->space, open->moment);
	walker->traced = NULL;
	consumer->take(
		consumer->context, worker->index,
		&(struct traced_sample){ .recording = worker->file->records.recording,
					 .sample = &open->sample,
					 .position = open->position,
					 .misc = open->misc,
					 .trace = { .frames = worker->traced,
						    .count = walker->count,
						    .end = walker->end },
					 .reach = walker->end == UNWIND_NOT_TRIED
							  ? (struct unwind_reach){ 0 }
							  : unwinder_reach(walker->unwinder) });
	if (consumer->replaces_stacks)
		walker->count = 0;
	for (size_t i = 0; i < walker->count; i++)
		walker->locations[i] =
			walker_locate(walker, worker->traced[i].space,
				      worker->traced[i].address - !worker->traced[i].exact);
}

static void walk_row(struct resolver *resolver, struct resolver_worker *worker,
		     struct sequence_adder *adder, const struct open_row *open)
{
	struct samples *samples = &resolver->profile->samples;
	struct walker *walker = &worker->walker;

	walker->locations = sequence_begin(adder, MAX_STACK_DEPTH);
	if (G_UNLIKELY(resolver->import->context.traces) &&
	    attr_copies_stack(&worker->file->records.recording->attrs[open->sample.origin.attr]))
		trace_row(resolver->import->context.traces, worker, open);
	else
		walker_walk_sample(walker, &open->sample, open->misc, open->space, open->moment);
	if (walker->end != UNWIND_NOT_TRIED) {
		resolver->stack_ends[open->row - samples->count] = (uint8_t)walker->end;
		worker->has_stack_ends = true;
	}
	sequence_end(adder, walker->count, &samples->stack[open->row]);
}

/* Gives the open rows their stacks. */
static void close_group(struct resolver *resolver, struct resolver_worker *worker,
			struct sequence_adder *adder)
{
	const struct chain_cache chains = resolver->chains;
	uint32_t *stacks = resolver->profile->samples.stack;
	const struct open_row *missed[SAMPLES_PER_GROUP];
	size_t missed_count = 0;

	for (const struct open_row *open = worker->group; open < worker->group + worker->group_size;
	     open++) {
		stacks[open->row] = open->has_key ? chain_cache_find(&chains, open->key) : NO_ID;
		missed[missed_count] = open;
		missed_count += stacks[open->row] == NO_ID;
	}
	for (size_t i = 0; i < missed_count; i++)
		walk_row(resolver, worker, adder, missed[i]);
	sequence_flush(adder);
	for (size_t i = 0; i < missed_count; i++)
		if (missed[i]->has_key)
			chain_cache_add(&chains, missed[i]->key, stacks[missed[i]->row]);
	worker->group_size = 0;
}

static void open_row(struct resolver *resolver, struct resolver_worker *worker,
		     struct record *record, uint32_t row)
{
	const struct perf_file *file = worker->file;
	struct samples *samples = &resolver->profile->samples;
	struct open_row *open = &worker->group[worker->group_size];
	const struct sample *sample = &open->sample;

	for (size_t line = 0; line < 4; line++)
		__builtin_prefetch(
			(const void *)((uintptr_t)record->bytes + READ_AHEAD + 64 * line));
	if (row % 8 == 0)
		prefetch_columns(samples, row);
	if (G_UNLIKELY(!decode_sample(file->records.recording, record, &open->sample))) {
		mark_unreadable(samples, worker, row);
		return;
	}

	const struct origin *origin = &sample->origin;
	uint64_t moment = model_moment(file->records.model, origin->time_ns, record->position);
	const struct cached_thread *thread =
		thread_cache_find(&worker->threads, &resolver->threads, file, origin, moment);

	samples->time_ns[row] = origin->time_ns < FIRST_FAKE_TIME ? origin->time_ns : 0;
	samples->period[row] = sample->period;
	samples->position[row] = record->position;
	samples->thread[row] = thread->id;
	samples->event[row] = file->event_of_attr[origin->attr];
	samples->cpu[row] = sample->ip == NOT_SAMPLED_ADDRESS
				    ? UNKNOWN_CPU
				    : (uint16_t)MIN(origin->cpu, UNKNOWN_CPU);
	if (G_UNLIKELY(origin->tid == 0) && sample_ran_user_code(sample, record->misc))
		file->run->has_outsiders = true;
	if (G_UNLIKELY(sample->addr | sample->data_src))
		worker->traits[samples->event[row]] |= memory_traits(sample);
	if (resolver->profile->options.no_stacks) {
		samples->stack[row] = resolver->empty_stack;
		return;
	}
	open->moment = moment;
	open->position = record->position;
	open->row = row;
	open->space = thread->space;
	open->misc = record->misc;
	open->has_key =
		chain_is_cacheable(&file->records.recording->attrs[origin->attr], record->misc);
	if (open->has_key) {
		open->key = chain_key_of(sample, record->misc, file->source, thread->layout.hash);
		__builtin_prefetch(chain_cache_entry(&resolver->chains, open->key));
	}
	worker->group_size++;
}

/*
 * Samples with stack dumps lie too far apart for the processor to guess. The next is most likely as
 * large as this one; its registers and innermost frames are at its start, its dump's size at its
 * end. A small one was trimmed, and is all used. Unless it is inlined, GCC drops a function that
 * only prefetches.
 */
static inline __attribute__((always_inline)) void prefetch_next_dump(const struct block *block,
								     const struct record *record)
{
	const size_t cache_line = 64, wanted = 1024, trimmed = 4096;
	size_t size = record->size, next = (size_t)(record->bytes - block->bytes) + size;

	if (size < wanted / 2 || next + size > block->size)
		return;
	for (size_t at = 0, end = size <= trimmed ? size : wanted; at < end; at += cache_line)
		__builtin_prefetch(block->bytes + next + at);
	__builtin_prefetch(block->bytes + next + size - 1);
}

/* After the last file of a run its model no longer changes, so another thread may read it. */
static bool ends_its_run(const struct perf_file *file)
{
	const GPtrArray *files = file->run->files;

	return file->records.recording->complete && file == files->pdata[files->len - 1];
}

static void resolve_piece(void *context, size_t index, unsigned worker_index)
{
	struct resolver *resolver = context;
	struct profile *profile = resolver->profile;
	const struct block_job *piece = &g_array_index(resolver->pieces, struct block_job, index);
	const struct block *block = piece->block;
	struct resolver_worker *worker = get_worker(resolver, worker_index, piece->file);
	struct sequence_adder *adder = sequences_adder(profile->stacks, worker_index);
	uint32_t row = piece->first_row, end = row + block->sample_count;
	bool cancelled = progress_cancelled(resolver->import->context.progress);

	for (struct record record = { 0 };
	     !cancelled && row < end &&
	     block_next_record(piece->file->records.recording, block, &record);) {
		prefetch_next_dump(block, &record);
		if (record.type == PERF_RECORD_SAMPLE)
			open_row(resolver, worker, &record, row++);
		if (worker->group_size == SAMPLES_PER_GROUP)
			close_group(resolver, worker, adder);
	}
	for (; row < end; row++) /* the file changed since it was opened */
		mark_unreadable(&profile->samples, worker, row);
	close_group(resolver, worker, adder);

	if (worker->walker.locator.beyond_kernel)
		piece->file->run->beyond_kernel = true;

	/* Kernel symbols are slow to read: that starts now, beside the workers. */
	if (worker->walker.locator.kernel_object != NO_ID && profile->options.jobs > 1 &&
	    ends_its_run(piece->file)) {
		const struct profile_object *kernel =
			&profile->objects[perf_run_links(piece->file->run)[worker->walker.locator
										   .kernel_object]
						  .object];

		symbolizer_prepare(kernel->symbolizer, kernel->id);
	}
}

/* Returns how many samples it could not read. */
static uint64_t merge_counts(struct profile *profile, struct resolver_worker *worker)
{
	uint64_t unreadable = worker->unreadable;

	for (uint32_t event = 0; worker->traits && event < profile->event_count; event++)
		profile->events[event].traits |= worker->traits[event];
	g_clear_pointer(&worker->traits, g_free);
	worker->unreadable = 0;
	return unreadable;
}

static void keep_stack_ends(struct resolver *resolver)
{
	struct profile *profile = resolver->profile;
	uint32_t first_row = profile->samples.count;
	bool has_ends = false;

	for (unsigned i = 0; i < profile->options.jobs; i++) {
		if (resolver->workers[i]) {
			has_ends |= resolver->workers[i]->has_stack_ends;
			resolver->workers[i]->has_stack_ends = false;
		}
	}
	for (uint32_t row = first_row; has_ends && row < resolver->end_row; row++)
		if (resolver->stack_ends[row - first_row] != UNWIND_NOT_TRIED)
			profile_set_stack_end(profile, profile->samples.stack[row],
					      resolver->stack_ends[row - first_row]);
}

static void keep_rows(struct profile *profile, const struct block_job *piece,
		      bool some_are_unreadable)
{
	struct samples *samples = &profile->samples;
	struct source *source = &profile->sources[piece->file->source];
	uint32_t first = samples->count, end = piece->first_row + piece->block->sample_count;

	if (!some_are_unreadable)
		samples->count = end;
	for (uint32_t row = piece->first_row; some_are_unreadable && row < end; row++)
		if (samples->event[row] != UNREADABLE_ROW)
			samples_copy_row(samples, samples->count++, samples, row);
	source->first_row = source->row_count ? source->first_row : first;
	source->row_count += samples->count - first;
}

/* Returns whether it added modules. Only samples of this pass can lie in them. */
static bool add_late_modules(struct resolver *resolver)
{
	struct perf_import *import = resolver->import;
	bool added = false;

	for (guint i = 0; i < resolver->pieces->len; i++) {
		const struct perf_file *file =
			g_array_index(resolver->pieces, struct block_job, i).file;
		struct perf_run *run = file->run;

		if (!run->beyond_kernel || run->sought_late_modules)
			continue;
		run->sought_late_modules = true;
		added |= kernel_space_add_late_modules(run->symbolizer, run->model);
		objects_link(import, file);
	}
	return added;
}

/*
 * Each worker learns the unwind rules and pages for itself. For the small steps of a live recording
 * that costs more than it saves, unless they have grown because one worker falls behind.
 */
static unsigned useful_workers(const struct resolver *resolver, uint32_t sample_count)
{
	const struct perf_file *file = g_array_index(resolver->pieces, struct block_job, 0).file;
	unsigned jobs = resolver->profile->options.jobs;

	return file->records.recording->fed ? MIN(jobs, 1 + sample_count / FED_SAMPLES_PER_WORKER)
					    : jobs;
}

/* Returns how many samples were unreadable. The rows do not count until `keep_rows`. */
static uint64_t resolve_pieces(struct resolver *resolver)
{
	struct profile *profile = resolver->profile;
	struct samples *samples = &profile->samples;
	uint32_t first_row = samples->count, count = resolver->end_row - first_row;
	uint32_t stack_count = profile->options.no_stacks ? 0 : count;
	uint64_t unreadable = 0;

	samples_reserve(samples, count);
	resolver->stack_ends = g_malloc0(stack_count);
	sequences_open(profile->stacks, stack_count, profile->options.jobs);
	parallel_for(useful_workers(resolver, count), resolver->pieces->len, resolve_piece,
		     resolver);
	sequences_close(profile->stacks);
	keep_stack_ends(resolver);
	g_clear_pointer(&resolver->stack_ends, g_free);
	for (unsigned i = 0; i < profile->options.jobs; i++)
		unreadable +=
			resolver->workers[i] ? merge_counts(profile, resolver->workers[i]) : 0;
	return unreadable;
}

static void run_pass(struct resolver *resolver)
{
	struct profile *profile = resolver->profile;
	struct samples *samples = &profile->samples;
	uint32_t first_row = samples->count;
	uint64_t unreadable = resolve_pieces(resolver);

	if (add_late_modules(resolver)) {
		resolver->batch++;
		unreadable = resolve_pieces(resolver);
	}
	for (guint i = 0; i < resolver->pieces->len; i++)
		keep_rows(profile, &g_array_index(resolver->pieces, struct block_job, i),
			  unreadable);

	thread_table_commit(&resolver->threads, profile, first_row);
	profile->faults.unreadable_samples += unreadable;
	g_array_set_size(resolver->pieces, 0);
	resolver->end_row = samples->count;
}

/* Growing the columns copies them, so the first batch makes a guess for all. */
static void reserve_all_rows(const struct resolver *resolver, struct perf_file *const *files,
			     size_t count)
{
	double samples = 0, bytes = 1;

	for (size_t i = 0; i < count; i++) {
		const struct recording *recording = files[i]->records.recording;

		samples += recording->sample_count;
		bytes += (double)(recording->complete ? recording->size : recording->bytes_read);
	}

	double factor = (double)resolver->import->bytes_total / bytes;

	samples_reserve(&resolver->profile->samples,
			(size_t)MIN(factor > 1 ? 1.1 * factor * samples : samples, 1 << 26));
}

void resolver_run(struct resolver *resolver, struct perf_file *const *files, size_t count)
{
	struct samples *samples = &resolver->profile->samples;

	if (count && resolver->batch++ == 0)
		reserve_all_rows(resolver, files, count);
	chain_cache_reserve(&resolver->chains, samples->capacity, resolver->profile->options.jobs);
	resolver->end_row = samples->count;
	for (size_t i = 0; i < count; i++) {
		struct perf_file *file = files[i];
		const struct recording *recording = file->records.recording;

		for (; file->resolved_blocks < file->batch_end; file->resolved_blocks++) {
			struct block_job piece = { file, &recording->blocks[file->resolved_blocks],
						   resolver->end_row };

			if (piece.block->sample_count > MAX_ROWS - resolver->end_row) {
				if (!file->input->failure)
					error_set(&file->input->failure, ERROR_IO,
						  "together the files have more than 4,000,000,000 "
						  "samples");
				break;
			}
			g_array_append_val(resolver->pieces, piece);
			resolver->end_row += piece.block->sample_count;
			if (resolver->end_row - samples->count >=
			    MAX(SAMPLES_PER_PASS,
				(size_t)resolver->profile->options.jobs * SAMPLES_PER_PASS / 8))
				run_pass(resolver);
		}
	}
	if (resolver->pieces->len)
		run_pass(resolver);
}

static uint32_t add_empty_stack(struct sequences *stacks)
{
	uint32_t id;

	sequences_open(stacks, 1, 1);
	sequence_begin(sequences_adder(stacks, 0), 0);
	sequence_end(sequences_adder(stacks, 0), 0, &id);
	sequence_flush(sequences_adder(stacks, 0));
	sequences_close(stacks);
	return id;
}

struct resolver *resolver_new(struct perf_import *import)
{
	struct profile *profile = import->context.profile;
	struct resolver *resolver = g_new(struct resolver, 1);

	*resolver =
		(struct resolver){ import, profile,
				   g_new0(struct resolver_worker *, profile->options.jobs),
				   .pieces = g_array_new(false, false, sizeof(struct block_job)) };
	thread_table_init(&resolver->threads);

	/* The stacks of other importers have their final locations, and none of them is ours. */
	import->committed_stacks = profile->stacks->count;
	sequences_forget_index(profile->stacks);
	if (profile->options.no_stacks)
		resolver->empty_stack = add_empty_stack(profile->stacks);
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	for (unsigned i = 0; i < resolver->profile->options.jobs; i++) {
		struct resolver_worker *worker = resolver->workers[i];

		if (worker) {
			walker_fini(&worker->walker);
			thread_cache_fini(&worker->threads);
			g_free(worker->traced);
		}
		g_free(worker);
	}
	thread_table_fini(&resolver->threads);
	chain_cache_fini(&resolver->chains);
	g_array_unref(resolver->pieces);
	g_free(resolver->workers);
	g_free(resolver);
}
