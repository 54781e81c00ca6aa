#include "export/pprof.h"

#include "base/fatal.h"
#include "export/pieces.h"
#include "export/pprof_tables.h"
#include "export/wire.h"

#include <libdeflate.h>

enum {
	VALUE_TYPE = 1,
	VALUE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
};

enum {
	MAX_EVENTS = 1024, /* every sample holds values for all of them */
	STACKS_PER_PIECE = 8192,
	TABLE_BYTES_PER_PIECE = 512 * 1024,
	FASTEST_LEVEL = 1,
};

struct pprof {
	const struct view *view;
	struct pprof_tables tables;
	size_t table_pieces;

	uint32_t *column_of_event; /* the place among a sample's values; NO_ID if it has no rows */
	uint32_t column_count;
	GString **labels; /* encoded, by thread; NULL for those without rows */

	uint32_t *rows;      /* the view's, by stack */
	uint32_t *first_row; /* by stack, and one more */
};

/* What one thread needs to encode samples. */
struct sampler {
	const struct pprof *pprof;
	uint32_t *slot_of_thread; /* counted from 1; 0 for those not in the current stack */
	GArray *threads;          /* uint32_t, by slot */
	GArray *costs;            /* struct cost, by slot and column */
	GString *sample, *values, *plain;
	uint8_t locations[MAX_STACK_DEPTH * WIRE_MAX_VARINT];
};

static void group_rows_by_stack(struct pprof *pprof)
{
	const struct view *view = pprof->view;
	const uint32_t *stacks = view->profile->samples.stack;
	uint32_t *first_row = big_new(uint32_t, (size_t)view->stack_count + 2);

	for (uint32_t i = 0; i < view->row_count; i++)
		first_row[stacks[view->rows[i]] + 2]++;
	for (uint32_t stack = 0; stack < view->stack_count; stack++)
		first_row[stack + 2] += first_row[stack + 1];
	pprof->rows = big_new(uint32_t, view->row_count);
	for (uint32_t i = 0; i < view->row_count; i++)
		pprof->rows[first_row[stacks[view->rows[i]] + 1]++] = view->rows[i];
	pprof->first_row = first_row;
}

/* Numbers too are text, since Pyroscope keeps no other labels. */
static void add_label(struct pprof *pprof, GString *labels, const char *key, const char *text)
{
	g_autoptr(GString) label = g_string_new(NULL);

	wire_number(label, LABEL_KEY, pprof_string(&pprof->tables, key));
	wire_number(label, LABEL_TEXT, pprof_string(&pprof->tables, text));
	wire_move(labels, SAMPLE_LABEL, label);
}

static GString *labels_new(struct pprof *pprof, const struct sampled_thread *thread)
{
	const struct task *task = &pprof->view->profile->tasks[thread->task];
	g_autofree char *pid = g_strdup_printf("%d", (int32_t)task->pid);
	g_autofree char *tid = g_strdup_printf("%d", (int32_t)task->tid);
	GString *labels = g_string_new(NULL);

	add_label(pprof, labels, "comm", thread->name);
	add_label(pprof, labels, "pid", pid);
	add_label(pprof, labels, "tid", tid);
	return labels;
}

/* Colons separate the parts of a profile type's name in Pyroscope and Parca. */
static uint32_t type_name(struct pprof *pprof, const struct event *event, const char *suffix)
{
	g_autofree char *name = g_strconcat(event->name, suffix, NULL);

	return pprof_string(&pprof->tables, g_strdelimit(name, ":", '_'));
}

static void add_value_type(struct pprof *pprof, enum pprof_field field, uint32_t name,
			   enum event_unit unit)
{
	g_autoptr(GString) type = g_string_new(NULL);

	wire_number(type, VALUE_TYPE, name);
	wire_number(
		type, VALUE_UNIT,
		pprof_string(&pprof->tables, unit == UNIT_NANOSECONDS ? "nanoseconds" : "count"));
	wire_move(pprof->tables.encoded, field, type);
}

static void add_column(struct pprof *pprof, const struct event *event)
{
	add_value_type(pprof, PPROF_SAMPLE_TYPE, type_name(pprof, event, "_samples"), UNIT_COUNT);
	add_value_type(pprof, PPROF_SAMPLE_TYPE, type_name(pprof, event, ""), event->unit);
	pprof->column_count++;
}

/* The chosen event comes first, and takes the rows of its members too. */
static void describe_events_and_threads(struct pprof *pprof)
{
	const struct view *view = pprof->view;
	const struct profile *profile = view->profile;
	const struct event *chosen = &profile->events[view->event];

	pprof->labels = g_new0(GString *, profile->thread_count);
	pprof->column_of_event = g_new(uint32_t, profile->event_count);
	memset(pprof->column_of_event, 0xff, profile->event_count * sizeof(uint32_t));
	for (guint i = 0; i < chosen->members->len; i++)
		pprof->column_of_event[g_array_index(chosen->members, uint32_t, i)] = 0;
	add_column(pprof, chosen);
	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t event = profile->samples.event[view->rows[i]];
		uint32_t thread = profile->samples.thread[view->rows[i]];

		if (pprof->column_of_event[event] == NO_ID) {
			pprof->column_of_event[event] = pprof->column_count;
			add_column(pprof, &profile->events[event]);
		}
		if (!pprof->labels[thread])
			pprof->labels[thread] = labels_new(pprof, &profile->threads[thread]);
	}
}

/* The wall-clock time of a timestamp; without a reference, the recording ended with its file. */
static uint64_t wall_clock_ns(const struct profile *profile, uint64_t time_ns)
{
	struct cursor clock = recording_feature(profile->recording, FEATURE_CLOCK_DATA);

	cursor_u64(&clock); /* version and clock id */

	uint64_t wall_ns = cursor_u64(&clock), reference_ns = cursor_u64(&clock);

	if (clock.failed)
		return (uint64_t)profile->recording->mtime_ns - (profile->last_ns - time_ns);
	return wall_ns + (time_ns - reference_ns);
}

static void describe_profile(struct pprof *pprof)
{
	const struct view *view = pprof->view;
	const struct event *event = &view->profile->events[view->event];
	GString *encoded = pprof->tables.encoded;
	bool cpu_time = event->unit == UNIT_NANOSECONDS && !event->derived;
	uint32_t name = type_name(pprof, event, "");

	add_value_type(pprof, PPROF_PERIOD_TYPE,
		       cpu_time ? pprof_string(&pprof->tables, "cpu") : name, event->unit);
	wire_number(encoded, PPROF_PERIOD, event->total.period / MAX(event->total.samples, 1));
	wire_number(encoded, PPROF_DEFAULT_SAMPLE_TYPE, name);
	wire_number(encoded, PPROF_TIME, wall_clock_ns(view->profile, view->range.from_ns));
	wire_number(encoded, PPROF_DURATION, view->range.to_ns - view->range.from_ns);
}

static void sum_by_thread(struct sampler *sampler, uint32_t stack)
{
	const struct pprof *pprof = sampler->pprof;
	const struct samples *samples = &pprof->view->profile->samples;

	g_array_set_size(sampler->threads, 0);
	g_array_set_size(sampler->costs, 0);
	for (uint32_t i = pprof->first_row[stack]; i < pprof->first_row[stack + 1]; i++) {
		uint32_t row = pprof->rows[i], thread = samples->thread[row];
		uint32_t *slot = &sampler->slot_of_thread[thread];

		if (!*slot) {
			g_array_append_val(sampler->threads, thread);
			*slot = sampler->threads->len;
			g_array_set_size(sampler->costs, *slot * pprof->column_count);
		}
		cost_add(&g_array_index(sampler->costs, struct cost,
					(*slot - 1) * pprof->column_count +
						pprof->column_of_event[samples->event[row]]),
			 (struct cost){ view_row_period(pprof->view, row), 1 });
	}
}

/* Fills sampler->locations, and returns their size. */
static size_t encode_locations(struct sampler *sampler, const struct sequence *stack)
{
	const uint32_t *ids = sampler->pprof->tables.location_ids;
	uint8_t *at = sampler->locations;

	for (uint32_t i = 0; i < stack->length; i++)
		if (ids[stack->items[i]])
			at = wire_put_varint(at, ids[stack->items[i]]);
	return (size_t)(at - sampler->locations);
}

static void encode_samples(struct sampler *sampler, uint32_t stack)
{
	const struct pprof *pprof = sampler->pprof;
	size_t size = encode_locations(sampler, sequences_get(pprof->view->profile->stacks, stack));

	sum_by_thread(sampler, stack);

	const struct cost *cost = (const struct cost *)sampler->costs->data;

	for (guint slot = 0; slot < sampler->threads->len; slot++) {
		uint32_t thread = g_array_index(sampler->threads, uint32_t, slot);
		const GString *labels = pprof->labels[thread];

		for (uint32_t column = 0; column < pprof->column_count; column++, cost++) {
			wire_varint(sampler->values, cost->samples);
			wire_varint(sampler->values, cost->period);
		}
		wire_bytes(sampler->sample, SAMPLE_LOCATIONS, sampler->locations, size);
		wire_move(sampler->sample, SAMPLE_VALUES, sampler->values);
		g_string_append_len(sampler->sample, labels->str, (gssize)labels->len);
		wire_move(sampler->plain, PPROF_SAMPLE, sampler->sample);
		sampler->slot_of_thread[thread] = 0;
	}
}

/* A gzip file is a series of members, so pieces can be compressed apart. */
static void append_gzip_member(GString *out, const char *bytes, size_t size)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);

	if (!compressor)
		fatal_exit("out of memory");
	g_string_set_size(out, libdeflate_gzip_compress_bound(compressor, size));
	g_string_truncate(out,
			  libdeflate_gzip_compress(compressor, bytes, size, out->str, out->len));
	libdeflate_free_compressor(compressor);
}

static void write_samples(const struct pprof *pprof, uint32_t first, uint32_t end, GString *out)
{
	g_autofree uint32_t *slots = g_new0(uint32_t, pprof->view->profile->thread_count);
	g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) costs = g_array_new(false, true, sizeof(struct cost));
	g_autoptr(GString) sample = g_string_new(NULL);
	g_autoptr(GString) values = g_string_new(NULL);
	g_autoptr(GString) plain = g_string_new(NULL);
	struct sampler sampler = { pprof, slots, threads, costs, sample, values, plain, { 0 } };

	for (uint32_t stack = first; stack < end; stack++)
		if (pprof->first_row[stack] < pprof->first_row[stack + 1])
			encode_samples(&sampler, stack);
	if (plain->len)
		append_gzip_member(out, plain->str, plain->len);
}

static void write_piece(void *context, size_t index, G_GNUC_UNUSED unsigned worker,
			struct output *piece)
{
	const struct pprof *pprof = context;

	if (index < pprof->table_pieces) {
		const GString *tables = pprof->tables.encoded;
		size_t start = index * TABLE_BYTES_PER_PIECE;

		append_gzip_member(piece->buffer, tables->str + start,
				   MIN(TABLE_BYTES_PER_PIECE, tables->len - start));
	} else {
		uint32_t first = (uint32_t)(index - pprof->table_pieces) * STACKS_PER_PIECE;

		write_samples(pprof, first, MIN(first + STACKS_PER_PIECE, pprof->view->stack_count),
			      piece->buffer);
	}
}

static void pprof_fini(struct pprof *pprof)
{
	for (uint32_t thread = 0; thread < pprof->view->profile->thread_count; thread++)
		if (pprof->labels[thread])
			g_string_free(pprof->labels[thread], true);
	g_free(pprof->labels);
	g_free(pprof->column_of_event);
	g_free(pprof->rows);
	g_free(pprof->first_row);
	pprof_tables_fini(&pprof->tables);
}

bool pprof_write(const struct export_request *request, struct output *output, GError **error)
{
	SCOPED(pprof) pprof = { .view = request->view };

	progress_begin(request->progress, "reading source lines", 0);
	pprof_tables_init(&pprof.tables, pprof.view);
	describe_events_and_threads(&pprof);
	if (pprof.column_count > MAX_EVENTS)
		return error_set(error, ERROR_USAGE,
				 "more than %d events have samples: choose one with --event",
				 MAX_EVENTS);
	describe_profile(&pprof);
	group_rows_by_stack(&pprof);
	pprof.table_pieces = pieces_count(pprof.tables.encoded->len, TABLE_BYTES_PER_PIECE);
	return pieces_write(request, output,
			    pprof.table_pieces +
				    pieces_count(pprof.view->stack_count, STACKS_PER_PIECE),
			    write_piece, &pprof, error);
}
