/* Which CPUs, tasks and time ranges a run recorded. */
#include "base/sort.h"
#include "import/perf/derived/derive.h"

/* The forms of a CPU_MAP record. */
enum {
	CPU_LIST,
	CPU_MASK,
	CPU_RANGE,
};

struct cpu_map {
	uint32_t count, last;
	bool any; /* events follow their tasks to every CPU */
};

static void add_cpu(struct cpu_map *map, uint32_t cpu)
{
	map->any |= cpu == UINT16_MAX;
	map->last = MAX(map->last, cpu);
	map->count++;
}

static struct cpu_map read_cpu_map(struct cursor in)
{
	struct cpu_map map = { 0 };
	uint16_t form = cursor_u16(&in), count = cursor_u16(&in);

	if (form == CPU_LIST) {
		while (count-- && in.left >= sizeof(uint16_t))
			add_cpu(&map, cursor_u16(&in));
	} else if (form == CPU_MASK) {
		uint32_t word_size = cursor_u16(&in) == 4 ? 4 : 8;

		cursor_bytes(&in, word_size - 4);
		for (uint32_t word = 0; word < count && !in.failed; word++)
			for (uint64_t bits = cursor_number(&in, word_size); bits; bits &= bits - 1)
				add_cpu(&map,
					8 * word_size * word + (uint32_t)__builtin_ctzll(bits));
	} else if (form == CPU_RANGE) {
		uint32_t first = cursor_u16(&in), last = cursor_u16(&in);

		/* In the place of a count, it has a flag for "any CPU". */
		map = (struct cpu_map){ last >= first ? last - first + 1 : 0, last, count != 0 };
	}
	return map;
}

static void read_scope(struct coverage *coverage, const struct recording *recording)
{
	struct cursor counts = recording_feature(recording, FEATURE_CPU_COUNT);
	struct record_body body;

	cursor_u32(&counts); /* those that could be online */

	uint32_t online = cursor_u32(&counts);

	coverage->all_cpus = true;
	coverage->cpu_count = online;
	if (recording_next_body(recording, RECORD_CPU_MAP, &(guint){ 0 }, &body)) {
		struct cpu_map map =
			read_cpu_map(cursor_over(body.tagged.bytes, recording->swapped));

		coverage->all_cpus =
			map.any || !map.count || map.count >= (online ? online : map.last + 1);
		coverage->cpu_count = map.any || !map.count ? online : map.count;
	}
	coverage->all_tasks = recording_type_count(recording, PERF_RECORD_SWITCH_CPU_WIDE);
	if (recording_next_body(recording, RECORD_THREAD_MAP, &(guint){ 0 }, &body)) {
		struct cursor threads = cursor_over(body.tagged.bytes, recording->swapped);
		uint64_t count = cursor_u64(&threads);

		coverage->all_tasks |=
			count == 1 && (uint32_t)cursor_u64(&threads) == RECORD_UNKNOWN;
	}
}

/* Without a CPU in the records, an id tells the buffer: perf lists an event's ids CPU by CPU. */
static GHashTable *map_ids_to_buffers(const struct recording *recording, uint32_t cpu_count)
{
	GHashTable *buffers = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (uint32_t attr = 0; attr < recording->attr_count; attr++) {
		const GArray *ids = recording->attrs[attr].ids;

		for (size_t i = 0; ids && i < ids->len; i++)
			g_hash_table_insert(buffers, &g_array_index(ids, uint64_t, i),
					    GSIZE_TO_POINTER(i * MAX(cpu_count, 1) / ids->len));
	}
	return buffers;
}

static bool all_records_have_cpus(const struct recording *recording)
{
	for (uint32_t attr = 0; attr < attrs_of_perf(recording->attrs, recording->attr_count);
	     attr++)
		if (!(recording->attrs[attr].sample_type & PERF_SAMPLE_CPU))
			return false;
	return true;
}

/* Times by ring buffer, for a search that takes the blocks from the last to the first. */
struct loss_search {
	GArray *gaps;
	GHashTable *buffers; /* by id; NULL where the records have CPUs */
	struct buffer_state {
		uint64_t lost_ns; /* of a LOST record that is the first in a later block; or 0 */
		uint64_t first_lost_ns, last_ns; /* the same in this block, and its last record */
	} * states;
	GArray *touched;   /* size_t: the buffers of this block */
	size_t open_count; /* of those that have a `lost_ns` */
};

static void add_gap(struct loss_search *search, uint64_t from_ns, uint64_t to_ns)
{
	if (from_ns < to_ns)
		g_array_append_vals(search->gaps, &(struct time_range){ from_ns, to_ns }, 1);
}

static void search_block(struct loss_search *search, const struct recording *recording,
			 const struct block *block)
{
	for (struct record record = { 0 }; block_next_record(recording, block, &record);) {
		struct origin origin = record_origin(recording, &record);
		size_t buffer = MIN(search->buffers ? GPOINTER_TO_SIZE(g_hash_table_lookup(
							      search->buffers, &origin.id))
						    : origin.cpu,
				    UNKNOWN_CPU);
		struct buffer_state *state = &search->states[buffer];

		/* What stands for time that was not sampled has no thread, and was in no buffer. */
		if (!origin.time_ns || origin.time_ns >= FIRST_FAKE_TIME ||
		    (origin.tid == RECORD_UNKNOWN && origin.cpu == 0 &&
		     record.type != PERF_RECORD_LOST))
			continue;
		if (!state->last_ns)
			g_array_append_val(search->touched, buffer);
		if (record.type == PERF_RECORD_LOST && state->last_ns)
			add_gap(search, state->last_ns, origin.time_ns);
		else if (record.type == PERF_RECORD_LOST)
			state->first_lost_ns = origin.time_ns;
		state->last_ns = origin.time_ns;
	}
	for (guint i = 0; i < search->touched->len; i++) {
		struct buffer_state *state =
			&search->states[g_array_index(search->touched, size_t, i)];

		add_gap(search, state->last_ns, state->lost_ns);
		search->open_count += (size_t)(state->first_lost_ns != 0) - (state->lost_ns != 0);
		*state = (struct buffer_state){ .lost_ns = state->first_lost_ns };
	}
	g_array_set_size(search->touched, 0);
}

/* Only the blocks that have a LOST record are read, and those before them as far as needed. */
static void search_file(struct loss_search *search, const struct recording *recording,
			uint32_t cpu_count)
{
	g_autoptr(GHashTable) buffers =
		all_records_have_cpus(recording) ? NULL : map_ids_to_buffers(recording, cpu_count);
	const struct state_record *listed = (const void *)recording->state_records->data;
	guint left = recording->state_records->len;

	search->buffers = buffers;
	for (size_t i = recording->block_count; i-- > 0;) {
		bool is_needed = search->open_count > 0;

		for (; left > 0 && listed[left - 1].position >= recording->blocks[i].position;
		     left--)
			is_needed |= listed[left - 1].type == PERF_RECORD_LOST;
		if (is_needed && recording->blocks[i].bytes)
			search_block(search, recording, &recording->blocks[i]);
	}
}

/* A buffer was full from its last record before a LOST record up to that one. */
static void find_losses(GArray *gaps, const struct perf_run *run, uint32_t cpu_count)
{
	g_autofree struct buffer_state *states = g_new0(struct buffer_state, UNKNOWN_CPU + 1);
	g_autoptr(GArray) touched = g_array_new(false, false, sizeof(size_t));
	struct loss_search search = { .gaps = gaps, .states = states, .touched = touched };

	for (guint i = run->files->len; i-- > 0;)
		search_file(&search, perf_run_file(run, i)->records.recording, cpu_count);
	for (size_t buffer = 0; buffer <= UNKNOWN_CPU; buffer++)
		add_gap(&search, 0, states[buffer].lost_ns);
}

/* With --overwrite each CPU keeps its newest records, which reach back to different times. */
static void find_overwritten(GArray *gaps, const struct profile *profile,
			     const struct source *source)
{
	g_autofree uint64_t *first_ns = g_new0(uint64_t, UNKNOWN_CPU + 1);
	struct time_range gap = { 0 };

	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		uint64_t *first = &first_ns[profile->samples.cpu[row]];
		uint64_t time_ns = profile->samples.time_ns[row];

		if (time_ns && (!*first || time_ns < *first))
			*first = time_ns;
	}
	for (size_t cpu = 0; cpu <= UNKNOWN_CPU; cpu++)
		gap.to_ns =
			MAX(gap.to_ns,
			    first_ns[cpu] ? first_ns[cpu] - (uint64_t)source->clock.offset_ns : 0);
	g_array_append_val(gaps, gap);
}

static int earlier_first(const void *left, const void *right)
{
	return COMPARE(((const struct time_range *)left)->from_ns,
		       ((const struct time_range *)right)->from_ns);
}

static void merge_gaps(struct coverage *coverage, GArray *gaps)
{
	g_array_sort(gaps, earlier_first);
	for (guint i = 0; i < gaps->len;) {
		struct time_range gap = g_array_index(gaps, struct time_range, i++);

		for (; i < gaps->len &&
		       g_array_index(gaps, struct time_range, i).from_ns <= gap.to_ns;
		     i++)
			gap.to_ns = MAX(gap.to_ns, g_array_index(gaps, struct time_range, i).to_ns);
		g_array_append_val(coverage->gap_starts, gap.from_ns);
		g_array_append_val(coverage->gap_ends, gap.to_ns);
	}
}

void coverage_init(struct coverage *coverage, const struct profile *profile,
		   const struct perf_run *run)
{
	g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(struct time_range));

	*coverage = (struct coverage){ .gap_starts = g_array_new(false, false, sizeof(uint64_t)),
				       .gap_ends = g_array_new(false, false, sizeof(uint64_t)) };
	read_scope(coverage, perf_run_file(run, 0)->records.recording);
	for (guint i = 0; i < run->files->len; i++) {
		const struct perf_file *file = perf_run_file(run, i);
		const struct recording *recording = file->records.recording;

		coverage->end_ns = profile->sources[file->source].recorded.to_ns;
		if (file->attr_count && attr_has_flag(recording->attrs, ATTR_WRITE_BACKWARD))
			find_overwritten(gaps, profile, &profile->sources[file->source]);
	}
	if (run->model->lost)
		find_losses(gaps, run, coverage->cpu_count);
	merge_gaps(coverage, gaps);
}

void coverage_fini(struct coverage *coverage)
{
	g_clear_pointer(&coverage->gap_starts, g_array_unref);
	g_clear_pointer(&coverage->gap_ends, g_array_unref);
}

uint64_t coverage_seen_until(const struct coverage *coverage, uint64_t from_ns)
{
	size_t count = coverage->gap_ends->len;
	size_t next = count_at_most((const void *)coverage->gap_ends->data, count, from_ns);

	return next < count ? g_array_index(coverage->gap_starts, uint64_t, next) : UINT64_MAX;
}
