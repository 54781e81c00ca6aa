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

static bool find_record(const struct recording *recording, uint32_t type, struct record_body *body)
{
	for (guint i = 0;
	     recording_type_count(recording, type) && i < recording->state_records->len; i++) {
		struct record record = recording_record_at(
			recording, g_array_index(recording->state_records, uint64_t, i));

		if (record.type == type)
			return record_decode(recording, &record, body);
	}
	return false;
}

static void read_scope(struct coverage *coverage, const struct recording *recording)
{
	struct cursor counts = recording_feature(recording, FEATURE_CPU_COUNT);
	struct record_body body;

	cursor_u32(&counts); /* those that could be online */

	uint32_t online = cursor_u32(&counts);

	coverage->all_cpus = true;
	coverage->cpu_count = online;
	if (find_record(recording, RECORD_CPU_MAP, &body)) {
		struct cpu_map map =
			read_cpu_map(cursor_over(body.tagged.bytes, recording->swapped));

		coverage->all_cpus =
			map.any || !map.count || map.count >= (online ? online : map.last + 1);
		coverage->cpu_count = map.any || !map.count ? online : map.count;
	}
	coverage->all_tasks = recording_type_count(recording, PERF_RECORD_SWITCH_CPU_WIDE);
	if (find_record(recording, RECORD_THREAD_MAP, &body)) {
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
	for (uint32_t attr = 0; attr < recording->attr_count; attr++)
		if (!(recording->attrs[attr].sample_type & PERF_SAMPLE_CPU))
			return false;
	return true;
}

/* A buffer was full from its last record before a LOST record up to that one. */
static void find_losses(GArray *gaps, const struct recording *recording, uint32_t cpu_count,
			uint64_t *last_ns)
{
	g_autoptr(GHashTable) buffers =
		all_records_have_cpus(recording) ? NULL : map_ids_to_buffers(recording, cpu_count);

	for (size_t i = 0; i < recording->block_count; i++) {
		for (struct record record = { 0 };
		     recording->blocks[i].bytes &&
		     block_next_record(recording, &recording->blocks[i], &record);) {
			struct origin origin = record_origin(recording, &record);
			size_t buffer =
				buffers ? GPOINTER_TO_SIZE(g_hash_table_lookup(buffers, &origin.id))
					: origin.cpu;
			uint64_t *last = &last_ns[MIN(buffer, UNKNOWN_CPU)];

			if (!origin.time_ns || origin.time_ns >= FIRST_FAKE_TIME)
				continue;
			if (record.type == PERF_RECORD_LOST && *last < origin.time_ns)
				g_array_append_vals(
					gaps, &(struct time_range){ *last, origin.time_ns }, 1);
			*last = origin.time_ns;
		}
	}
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
	g_autofree uint64_t *last_ns = run->model->lost ? g_new0(uint64_t, UNKNOWN_CPU + 1) : NULL;

	*coverage = (struct coverage){ .gap_starts = g_array_new(false, false, sizeof(uint64_t)),
				       .gap_ends = g_array_new(false, false, sizeof(uint64_t)) };
	read_scope(coverage, perf_run_file(run, 0)->records.recording);
	for (guint i = 0; i < run->files->len; i++) {
		const struct perf_file *file = perf_run_file(run, i);
		const struct recording *recording = file->records.recording;

		coverage->end_ns = profile->sources[file->source].recorded.to_ns;
		if (last_ns)
			find_losses(gaps, recording, coverage->cpu_count, last_ns);
		if (file->attr_count && attr_has_flag(recording->attrs, ATTR_WRITE_BACKWARD))
			find_overwritten(gaps, profile, &profile->sources[file->source]);
	}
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
