#include "analysis/records/record_list.h"

#include "base/sort.h"

struct collector {
	struct record_list *list;
	const struct view *view;
	const struct record_query *query;
	unsigned next_side;
	uint64_t last_time_ns;
	size_t rows_passed; /* listed rows that come before the last record without a time */
};

bool view_keeps_origin(const struct view *view, const struct source *source,
		       const struct origin *origin, uint64_t position)
{
	if (!view->filtered)
		return true;

	const struct model *model = source->records->model;
	struct thread thread =
		model_find_thread(model, origin->pid, origin->tid,
				  model_moment(model, origin->time_ns, position), NULL, NULL);
	struct task task = { .name = thread.name,
			     .pid = thread.pid,
			     .tid = thread.tid,
			     .pid_use = thread.pid_use,
			     .tid_use = thread.tid_use,
			     .run = source->run };

	return view_keeps_activity(view, &task, origin->cpu, source_time(source, origin->time_ns));
}

static bool wants_type(const struct record_query *query, uint32_t type)
{
	for (size_t i = 0; i < query->type_count; i++)
		if (query->types[i] == type)
			return true;
	return !query->type_count;
}

/* The time of the listed record before a position. */
static uint64_t previous_time(struct collector *collector, uint64_t position)
{
	const struct record_list *list = collector->list;
	const struct samples *samples = &list->profile->samples;
	const GArray *others = list->positions;
	size_t passed = collector->rows_passed;

	for (size_t end = list->count; passed < end;) {
		size_t middle = passed + (end - passed) / 2;

		if (samples->position[list->entries[middle]] < position)
			passed = middle + 1;
		else
			end = middle;
	}
	collector->rows_passed = passed;
	if (passed && (!others->len || samples->position[list->entries[passed - 1]] >
					       g_array_index(others, uint64_t, others->len - 1)))
		return samples->time_ns[list->entries[passed - 1]];
	return collector->last_time_ns;
}

static void append(struct collector *collector, uint64_t position, uint64_t time_ns)
{
	collector->last_time_ns = time_ns ? time_ns : previous_time(collector, position);
	g_array_append_val(collector->list->positions, position);
	g_array_append_val(collector->list->times_ns, collector->last_time_ns);
}

static void offer_side_record(struct collector *collector, uint64_t position)
{
	const struct recording *recording = collector->list->source->records->recording;
	struct record record = recording_record_at(recording, position);

	if (!wants_type(collector->query, record.type))
		return;

	struct origin subject = record_subject(recording, &record);

	if (view_keeps_origin(collector->view, collector->list->source, &subject, position))
		append(collector, position, source_time(collector->list->source, subject.time_ns));
}

static void add_side_records_before(struct collector *collector, uint64_t limit)
{
	const GArray *sides = collector->list->source->records->recording->side_records;

	while (!collector->query->rows && collector->next_side < sides->len &&
	       g_array_index(sides, uint64_t, collector->next_side) < limit)
		offer_side_record(collector,
				  g_array_index(sides, uint64_t, collector->next_side++));
}

static void add_sample(struct collector *collector, uint64_t position, uint64_t time_ns)
{
	add_side_records_before(collector, position);
	append(collector, position, time_ns);
}

/* As a rule, every row has a record of its own, with a time. */
static bool are_plain_rows(const struct record_list *list, const uint32_t *rows, size_t count)
{
	const struct recording *recording = list->source->records->recording;
	const uint64_t *times_ns = list->profile->samples.time_ns;
	bool plain = !count || rows[count - 1] < list->profile->recorded_rows;

	for (uint32_t attr = 0; attr < recording->attr_count; attr++)
		plain &= !(recording->attrs[attr].sample_type & PERF_SAMPLE_READ);
	for (size_t i = 0; i < count && plain; i++)
		plain = times_ns[rows[i]];
	return plain;
}

static void add_samples_of_rows(struct collector *collector, const uint32_t *rows, size_t count)
{
	const struct profile *profile = collector->list->profile;
	const struct samples *samples = &profile->samples;

	if (are_plain_rows(collector->list, rows, count)) {
		memcpy(collector->list->entries, rows, count * sizeof *rows);
		collector->list->count = count;
		return;
	}

	g_autofree bool *chosen = big_new(bool, profile->recorded_rows);
	uint64_t last = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t row = rows[i] < profile->recorded_rows
				       ? rows[i]
				       : profile_find_row(profile, collector->list->source,
							  samples->position[rows[i]]);

		if (row != NO_ID)
			chosen[row] = true;
	}
	for (uint32_t row = 0; row < profile->recorded_rows; row++) {
		if (chosen[row] && samples->position[row] != last) {
			last = samples->position[row];
			add_sample(collector, last, samples->time_ns[row]);
		}
	}
}

/* Includes samples that gave no row, so it must read through the file. */
static void add_every_sample(struct collector *collector)
{
	const struct recording *recording = collector->list->source->records->recording;

	for (size_t i = 0; i < recording->block_count; i++)
		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);)
			if (record.type == PERF_RECORD_SAMPLE)
				add_sample(collector, record.position,
					   source_time(collector->list->source,
						       record_origin(recording, &record).time_ns));
}

static bool needs_samples_without_rows(const struct view *view)
{
	const struct profile *profile = view->profile;

	if (profile->source_count > 1 || profile->partial)
		return false;

	const struct recording *recording = profile_recording(profile);
	bool some_lack_rows = profile->faults.unreadable_samples ||
			      profile->recorded_rows != recording->sample_count;

	for (uint32_t attr = 0; attr < recording->attr_count; attr++) {
		if (!view->takes_event[attr])
			return false;
		some_lack_rows |= (recording->attrs[attr].sample_type & PERF_SAMPLE_READ) != 0;
	}
	return some_lack_rows && !view->filtered;
}

static void add_samples(struct collector *collector)
{
	const struct view *view = collector->view;

	if (collector->query->rows)
		add_samples_of_rows(collector, collector->query->rows, collector->query->row_count);
	else if (needs_samples_without_rows(view))
		add_every_sample(collector);
	else
		add_samples_of_rows(collector, view->rows, view->row_count);
}

static const struct source *find_source(const struct profile *profile, const uint32_t *rows,
					size_t count, GError **error)
{
	const struct source *source =
		count ? profile_row_source(profile, rows[0]) : profile->sources;

	for (size_t i = 0; profile->source_count > 1 && i < count; i++) {
		if (profile_row_source(profile, rows[i]) != source) {
			error_set(error, ERROR_USAGE,
				  "records are listed for one file at a time: select one with "
				  "where file=PATH");
			return NULL;
		}
	}
	if (!source->records)
		error_set(error, ERROR_USAGE, NO_RECORDS_FORMAT, source->path, source->format);
	return source->records ? source : NULL;
}

static uint64_t entry_position(const struct record_list *list, uint32_t entry)
{
	uint32_t rows = list->profile->recorded_rows;

	return entry < rows ? list->profile->samples.position[entry]
			    : g_array_index(list->positions, uint64_t, entry - rows);
}

static uint64_t entry_time(const struct record_list *list, uint32_t entry)
{
	uint32_t rows = list->profile->recorded_rows;

	return entry < rows ? list->profile->samples.time_ns[entry]
			    : g_array_index(list->times_ns, uint64_t, entry - rows);
}

static bool comes_before(const struct record_list *list, uint32_t a, uint32_t b, bool file_order)
{
	if (!file_order && entry_time(list, a) != entry_time(list, b))
		return entry_time(list, a) < entry_time(list, b);
	return entry_position(list, a) < entry_position(list, b);
}

/* Sorts the rows and the other records apart, and merges them from the back. */
static void put_in_order(struct record_list *list, bool file_order)
{
	const GArray *keys = file_order ? list->positions : list->times_ns;
	g_autofree uint32_t *others = sort_order((const void *)keys->data, keys->len);
	size_t end = list->count;

	if (!file_order)
		sort_ids_in_pieces(list->entries, list->count, list->profile->samples.time_ns,
				   list->profile->options.jobs);
	list->count += keys->len;
	for (size_t left = keys->len; left-- > 0;) {
		uint32_t other = list->profile->recorded_rows + others[left];
		size_t before = 0;

		for (size_t limit = end; before < limit;) {
			size_t middle = before + (limit - before) / 2;

			if (comes_before(list, list->entries[middle], other, file_order))
				before = middle + 1;
			else
				limit = middle;
		}
		memmove(list->entries + before + left + 1, list->entries + before,
			(end - before) * sizeof other);
		list->entries[before + left] = other;
		end = before;
	}
}

struct record_list *record_list_new(const struct view *view, const struct record_query *query,
				    GError **error)
{
	const struct source *source =
		query->rows ? find_source(view->profile, query->rows, query->row_count, error)
			    : find_source(view->profile, view->rows, view->row_count, error);

	if (!source || !profile_require_records(view->profile, error))
		return NULL;

	struct record_list *list = g_new0(struct record_list, 1);
	struct collector collector = { .list = list, .view = view, .query = query };

	list->profile = view->profile;
	list->source = source;

	/* Pages that are never written cost nothing. */
	list->entries =
		big_realloc(NULL, source->records->recording->record_count, sizeof(uint32_t));
	list->positions = g_array_new(false, false, sizeof(uint64_t));
	list->times_ns = g_array_new(false, false, sizeof(uint64_t));
	if (wants_type(query, PERF_RECORD_SAMPLE))
		add_samples(&collector);
	add_side_records_before(&collector, UINT64_MAX);
	put_in_order(list, query->file_order);
	return list;
}

void record_list_free(struct record_list *list)
{
	g_free(list->entries);
	g_array_unref(list->positions);
	g_array_unref(list->times_ns);
	g_free(list);
}

struct record record_list_get(const struct record_list *list, size_t index)
{
	return recording_record_at(list->source->records->recording,
				   entry_position(list, list->entries[index]));
}

static size_t find_least_from(const struct record_list *list,
			      uint64_t (*key_of)(const struct record_list *list, uint32_t entry),
			      uint64_t least)
{
	size_t best = SIZE_MAX;
	uint64_t best_key = 0;

	for (size_t index = 0; index < list->count; index++) {
		uint64_t key = key_of(list, list->entries[index]);

		if (key >= least && (best == SIZE_MAX || key < best_key)) {
			best = index;
			best_key = key;
		}
	}
	return MIN(best, MAX(list->count, 1) - 1);
}

size_t record_list_find_time(const struct record_list *list, uint64_t time_ns)
{
	return find_least_from(list, entry_time, time_ns);
}

size_t record_list_find_position(const struct record_list *list, uint64_t position)
{
	return find_least_from(list, entry_position, position);
}

bool record_types_parse(const char *names, GArray *types, GError **error)
{
	g_auto(GStrv) words = g_strsplit(names, ",", -1);

	if (!*words)
		return error_set(error, ERROR_USAGE, "name a record type, such as SAMPLE or MMAP2");
	for (char **word = words; *word; word++) {
		uint32_t type = record_type_find(g_strstrip(*word));
		guint64 number = type;

		if (!type && !g_ascii_string_to_unsigned(*word, 10, 0, UINT32_MAX, &number, NULL))
			return error_set(
				error, ERROR_USAGE,
				"no record type is called '%s'; info lists those of a file", *word);
		type = (uint32_t)number;
		g_array_append_val(types, type);
	}
	return true;
}
