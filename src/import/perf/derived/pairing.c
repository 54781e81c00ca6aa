#include "import/perf/derived/pairing.h"

#include "base/index.h"
#include "base/sort.h"

/* One end of a span. */
struct span_end {
	uint32_t row;
	uint32_t key;
	uint32_t outer; /* of an opener: the end that was open before it, plus one */
	uint32_t labels[LABELS_PER_ROW];
	uint16_t pair;
	bool closes;
	bool skips; /* events like it went unsampled */
};

struct span_key {
	uint64_t fields[2];
	uint32_t owner, family;
};

struct label_key {
	int64_t number;
	uint32_t event, variant;
};

/* How one file's samples of an event are read. */
struct span_reader {
	const struct span_pair *pair; /* NULL: they are no span's */
	bool closes;
	struct field_location keys[2], size, labels[LABELS_PER_ROW];
	size_t label_fields[LABELS_PER_ROW];
};

struct pairing {
	struct profile *profile;
	const struct span_pair *pairs;
	size_t pair_count;
	struct coverage coverage;

	GArray *ends;
	struct index keys, label_keys;
	GArray *labels;    /* uint32_t, by id in label_keys */
	int8_t *is_32_bit; /* by sampled thread; negative for no, 0 while unknown */
	GString *text;
};

static void prepare_reader(struct span_reader *reader, const struct recording *recording,
			   uint32_t attr)
{
	const struct span_rule *rule = reader->pair->rule;

	for (size_t i = 0; i < G_N_ELEMENTS(rule->key_fields) && rule->key_fields[i]; i++)
		reader->keys[i] = tracepoint_field_location(recording, attr, rule->key_fields[i]);
	if (rule->size_field)
		reader->size = tracepoint_field_location(recording, attr, rule->size_field);
	for (size_t i = 0; i < LABELS_PER_ROW; i++) {
		const char *const *fields = rule->labels[i].fields;

		reader->label_fields[i] = SIZE_MAX;
		for (size_t j = 0; j < 2 && fields[j] && reader->label_fields[i] == SIZE_MAX; j++) {
			reader->label_fields[i] = tracepoint_find_field(recording, attr, fields[j]);
			reader->labels[i] = tracepoint_field_location(recording, attr, fields[j]);
		}
	}
}

/* By event. */
static struct span_reader *make_readers(const struct pairing *pairing, const struct perf_file *file)
{
	struct span_reader *readers = g_new0(struct span_reader, pairing->profile->event_count);

	for (const struct span_pair *pair = pairing->pairs;
	     pair < pairing->pairs + pairing->pair_count; pair++) {
		/* On a CPU that was not recorded, a thread can end one span and begin another. */
		if (pair->rule->owner != OWNER_THREAD || pairing->coverage.all_cpus) {
			readers[pair->opener] = (struct span_reader){ .pair = pair };
			readers[pair->closer] =
				(struct span_reader){ .pair = pair, .closes = true };
		}
	}
	for (uint32_t attr = 0; attr < file->attr_count; attr++)
		if (readers[file->event_of_attr[attr]].pair)
			prepare_reader(&readers[file->event_of_attr[attr]], file->records.recording,
				       attr);
	return readers;
}

/* Even a static 64-bit program has its vdso above 4 GiB. */
static bool is_32_bit_process(const struct pairing *pairing, uint32_t row)
{
	const struct profile *profile = pairing->profile;
	int8_t *known = &pairing->is_32_bit[profile->samples.thread[row]];

	if (!*known) {
		g_autoptr(GArray) mappings = model_list_mappings(
			profile_row_records(profile, row)->model,
			profile->threads[profile->samples.thread[row]].space, UINT64_MAX - 1);
		const struct mapping *last =
			mappings->len ? &g_array_index(mappings, struct mapping, mappings->len - 1)
				      : NULL;

		*known = last && last->end > INT32_MAX && last->end <= UINT32_MAX ? 1 : -1;
	}
	return *known > 0;
}

static uint32_t make_label(struct pairing *pairing, const struct label_rule *rule,
			   const struct label_source *source)
{
	rule->append(source, g_string_truncate(pairing->text, 0));
	return pairing->text->len ? spans_intern(pairing->profile, pairing->text->str)
				  : LABEL_UNRECORDED;
}

/* Each distinct number is formatted only once. */
static uint32_t read_label(struct pairing *pairing, const struct span_reader *reader, size_t slot,
			   struct label_source source)
{
	const struct label_rule *rule = &reader->pair->rule->labels[slot];

	source.field = reader->label_fields[slot];
	source.number = field_location_read(reader->labels[slot], source.sample->raw,
					    source.recording->swapped, 0);
	source.is_32_bit_process =
		rule->kind == EVENT_HAS_SYSCALL && is_32_bit_process(pairing, source.row);
	if (rule->is_result)
		source.number = MIN(source.number, 0);
	if (source.field != SIZE_MAX && !reader->labels[slot].size)
		return make_label(pairing, rule, &source);

	struct label_key key = { source.number, pairing->profile->samples.event[source.row],
				 2 * (uint32_t)slot + source.is_32_bit_process };
	uint32_t id = index_intern(&pairing->label_keys, &key, sizeof key);

	if (id == pairing->labels->len) {
		uint32_t label = make_label(pairing, rule, &source);

		g_array_append_val(pairing->labels, label);
	}
	return g_array_index(pairing->labels, uint32_t, id);
}

static uint32_t read_key(struct pairing *pairing, const struct span_reader *reader,
			 const struct label_source *source)
{
	const struct profile *profile = pairing->profile;
	enum span_owner owner = reader->pair->rule->owner;
	struct span_key key = { .family = 2 * (uint32_t)(reader->pair - pairing->pairs) };
	bool swapped = source->recording->swapped;

	for (size_t i = 0; i < G_N_ELEMENTS(key.fields); i++)
		key.fields[i] = (uint64_t)field_location_read(reader->keys[i], source->sample->raw,
							      swapped, 0);
	if (!field_location_read(reader->size, source->sample->raw, swapped, 1))
		key.fields[1] = UINT64_MAX;

	/* The idle task is one thread per CPU under one id. */
	if (owner == OWNER_CPU ||
	    (owner == OWNER_THREAD && profile_row_task(profile, source->row)->tid == 0)) {
		key.owner = profile->samples.cpu[source->row];
		key.family++;
	} else if (owner == OWNER_THREAD) {
		key.owner = profile_row_task_id(profile, source->row);
	}
	return index_intern(&pairing->keys, &key, sizeof key);
}

static void add_ends(struct pairing *pairing, const struct perf_file *file)
{
	const struct profile *profile = pairing->profile;
	const struct source *source = &profile->sources[file->source];
	g_autofree struct span_reader *readers = make_readers(pairing, file);
	struct sample sample = { 0 };

	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		const struct span_reader *reader = &readers[profile->samples.event[row]];
		struct label_source from = { .profile = profile,
					     .row = row,
					     .recording = file->records.recording,
					     .sample = &sample };

		if (!reader->pair || !profile->samples.time_ns[row] ||
		    !profile_row_sample(profile, row, &sample))
			continue;

		struct span_end end = { .row = row,
					.key = read_key(pairing, reader, &from),
					.pair = (uint16_t)(reader->pair - pairing->pairs),
					.closes = reader->closes,
					.skips = sample.period > 1 &&
						 attr_has_flag(
							 &from.recording->attrs[sample.origin.attr],
							 ATTR_FREQ) };

		for (size_t i = 0; i < LABELS_PER_ROW; i++)
			if (reader->pair->rule->labels[i].kind &&
			    reader->pair->rule->labels[i].of_closer == reader->closes)
				end.labels[i] = read_label(pairing, reader, i, from);
		g_array_append_val(pairing->ends, end);
	}
}

/* Across lost records, the two may belong to different spans. */
static bool is_unbroken(const struct pairing *pairing, const struct span_end *opener, uint32_t row)
{
	const struct profile *profile = pairing->profile;
	uint64_t offset_ns = (uint64_t)profile_row_source(profile, row)->clock.offset_ns;

	return coverage_seen_until(&pairing->coverage,
				   profile->samples.time_ns[opener->row] - offset_ns) >=
	       profile->samples.time_ns[row] - offset_ns;
}

static void add_span(const struct pairing *pairing, const struct span_end *opener,
		     const struct span_end *closer)
{
	const uint64_t *times = pairing->profile->samples.time_ns;

	if (opener->skips || closer->skips) {
		pairing->profile->spans->lost_spans++;
		return;
	}
	spans_add_row(pairing->profile, pairing->pairs[opener->pair].event, times[opener->row],
		      times[closer->row] - times[opener->row],
		      (struct row_link){ .opener = opener->row,
					 .closer = closer->row,
					 .labels = { opener->labels[0] | closer->labels[0],
						     opener->labels[1] | closer->labels[1] } });
}

static void pair_ends(const struct pairing *pairing)
{
	struct span_end *ends = (void *)pairing->ends->data;
	size_t count = pairing->ends->len;
	g_autofree uint64_t *times = big_new(uint64_t, count);
	g_autofree uint32_t *innermost = big_new(uint32_t, pairing->keys.count); /* plus one */

	for (size_t i = 0; i < count; i++)
		times[i] = pairing->profile->samples.time_ns[ends[i].row];

	g_autofree uint32_t *order = sort_order(times, count);

	spans_reserve(pairing->profile, count / 2);
	for (size_t i = 0; i < count; i++) {
		struct span_end *end = &ends[order[i]];
		uint32_t *open = &innermost[end->key];
		enum reopening reopening = pairing->pairs[end->pair].rule->reopening;

		for (; *open && !is_unbroken(pairing, &ends[*open - 1], end->row);
		     *open = ends[*open - 1].outer)
			pairing->profile->spans->lost_spans++;
		if (end->closes && *open) {
			add_span(pairing, &ends[*open - 1], end);
			*open = end->skips ? 0 : ends[*open - 1].outer;
		} else if (!end->closes && *open && reopening == REOPENING_CONTINUES) {
			memcpy(ends[*open - 1].labels, end->labels, sizeof end->labels);
		} else if (!end->closes) {
			end->outer = reopening == REOPENING_NESTS ? *open : 0;
			*open = order[i] + 1;
		}
	}
}

void pairing_add_rows(const struct perf_import *import, struct profile *profile,
		      const struct span_pair *pairs, size_t count)
{
	g_autofree int8_t *is_32_bit = big_new(int8_t, profile->thread_count);
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < import->runs->len; i++) {
		const struct perf_run *run = import->runs->pdata[i];

		if (!run->model)
			continue;

		g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct span_end));
		g_autoptr(GArray) labels = g_array_new(false, false, sizeof(uint32_t));
		struct pairing pairing = { profile,
					   pairs,
					   count,
					   .ends = ends,
					   .labels = labels,
					   .is_32_bit = is_32_bit,
					   .text = text };

		coverage_init(&pairing.coverage, profile, run);
		index_init(&pairing.keys, sizeof(struct span_key));
		index_init(&pairing.label_keys, sizeof(struct label_key));
		for (guint j = 0; j < run->files->len; j++)
			add_ends(&pairing, perf_run_file(run, j));
		pair_ends(&pairing);
		index_fini(&pairing.keys);
		index_fini(&pairing.label_keys);
		coverage_fini(&pairing.coverage);
	}
}
