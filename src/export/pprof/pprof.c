#include "export/pprof.h"

#include "analysis/groups.h"
#include "analysis/recursion.h"
#include "base/fatal.h"
#include "base/index.h"
#include "export/pieces.h"
#include "export/pprof/tables.h"
#include "export/pprof/wire.h"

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
	SAMPLES_PER_PIECE = 8192,
	TABLE_BYTES_PER_PIECE = 512 * 1024,
	FASTEST_LEVEL = 1,
};

/* Samples with the same stack are merged only within a group. */
struct sample_group {
	uint32_t thread;
	uint32_t column; /* the event's place among a sample's values */
};

struct pprof_writer {
	const struct view *view;
	struct pprof_tables tables;
	size_t table_pieces;
	uint32_t *recursion_classes;

	uint32_t column_count;
	GArray *counts_samples; /* bool by column; the others get counts of 0 */
	struct index groups;
	GPtrArray *labels; /* GBytes, encoded, by group */
	struct group_entry *entries;
	size_t entry_count;
};

/* Numbers too are text, since Pyroscope keeps no other labels. */
static void add_label(struct pprof_writer *pprof, GString *labels, const char *key,
		      const char *text)
{
	g_autoptr(GString) label = g_string_new(NULL);

	wire_number(label, LABEL_KEY, pprof_string(&pprof->tables, key));
	wire_number(label, LABEL_TEXT, pprof_string(&pprof->tables, text));
	wire_move(labels, SAMPLE_LABEL, label);
}

static GBytes *labels_new(struct pprof_writer *pprof, const struct sampled_thread *thread)
{
	const struct profile *profile = pprof->view->profile;
	const struct task *task = &profile->tasks[thread->task];
	g_autofree char *pid = g_strdup_printf("%d", (int32_t)task->pid);
	g_autofree char *tid = g_strdup_printf("%d", (int32_t)task->tid);
	GString *labels = g_string_new(NULL);

	if (!(view_event(pprof->view)->traits & EVENT_HAS_THREADS))
		return g_string_free_to_bytes(labels);
	if (profile->source_count > 1 && profile->sources[thread->source].host)
		add_label(pprof, labels, "host", profile->sources[thread->source].host);
	add_label(pprof, labels, "comm", thread->name);
	add_label(pprof, labels, "pid", pid);
	add_label(pprof, labels, "tid", tid);
	return g_string_free_to_bytes(labels);
}

/* Colons separate the parts of a profile type's name in Pyroscope and Parca. */
static uint32_t type_name(struct pprof_writer *pprof, const struct event *event, const char *suffix)
{
	g_autofree char *name = g_strconcat(event->name, suffix, NULL);

	return pprof_string(&pprof->tables, g_strdelimit(name, ":", '_'));
}

static void add_value_type(struct pprof_writer *pprof, enum pprof_field field, uint32_t name,
			   enum event_unit unit)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
	};
	g_autoptr(GString) type = g_string_new(NULL);

	wire_number(type, VALUE_TYPE, name);
	wire_number(type, VALUE_UNIT, pprof_string(&pprof->tables, units[unit]));
	wire_move(pprof->tables.encoded, field, type);
}

static uint32_t add_column(struct pprof_writer *pprof, const struct event *event)
{
	bool counts_samples = !(event->traits & EVENT_HAS_WEIGHTS_ONLY);

	g_array_append_val(pprof->counts_samples, counts_samples);
	add_value_type(pprof, PPROF_SAMPLE_TYPE, type_name(pprof, event, "_samples"), UNIT_COUNT);
	add_value_type(pprof, PPROF_SAMPLE_TYPE, type_name(pprof, event, ""), event->unit);
	return pprof->column_count++;
}

/* The group of each of the view's rows. The chosen event comes first, with its members' rows. */
static uint32_t *group_rows(struct pprof_writer *pprof)
{
	const struct view *view = pprof->view;
	const struct profile *profile = view->profile;
	const struct event *chosen = view_event(view);
	g_autofree uint32_t *columns = g_new(uint32_t, profile->event_count);
	uint32_t *groups = big_new(uint32_t, view->row_count);

	memset(columns, 0xff, profile->event_count * sizeof *columns);
	for (guint i = 0; i < chosen->members->len; i++)
		columns[g_array_index(chosen->members, uint32_t, i)] = 0;
	add_column(pprof, chosen);
	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t event = profile->samples.event[view->rows[i]];

		if (columns[event] == NO_ID)
			columns[event] = add_column(pprof, &profile->events[event]);

		struct sample_group group = { profile->samples.thread[view->rows[i]],
					      columns[event] };

		groups[i] = index_intern(&pprof->groups, &group, sizeof group);
		if (groups[i] == pprof->labels->len)
			g_ptr_array_add(pprof->labels,
					labels_new(pprof, &profile->threads[group.thread]));
	}
	return groups;
}

/* The wall-clock time of a timestamp; without a reference, the recording ended with its file. */
static uint64_t wall_clock_ns(const struct profile *profile, uint64_t time_ns)
{
	const struct source *source = profile->sources;

	if (!source->clock.has_wall_offset)
		return (uint64_t)source->written_ns - (source->last_ns - time_ns);
	return time_ns - (uint64_t)source->clock.offset_ns + (uint64_t)source->clock.wall_offset_ns;
}

/* The sum over the sources, as pprof merges profiles. 0 if one with samples does not know it. */
static uint64_t duration_ns(const struct view *view)
{
	uint64_t sum_ns = 0;

	for (uint32_t i = 0; i < view->profile->source_count; i++) {
		const struct source *source = &view->profile->sources[i];

		if (source_lacks_length(source))
			return 0;
		sum_ns += view_source_ns(view, source);
	}
	return sum_ns;
}

static void describe_profile(struct pprof_writer *pprof)
{
	const struct view *view = pprof->view;
	const struct event *event = view_event(view);
	GString *encoded = pprof->tables.encoded;
	bool cpu_time = event->unit == UNIT_NANOSECONDS && !event->derived;
	uint32_t name = type_name(pprof, event, "");

	add_value_type(pprof, PPROF_PERIOD_TYPE,
		       cpu_time ? pprof_string(&pprof->tables, "cpu") : name, event->unit);
	if (!(event->traits & EVENT_HAS_WEIGHTS_ONLY))
		wire_number(encoded, PPROF_PERIOD,
			    event->total.period / MAX(event->total.samples, 1));
	wire_number(encoded, PPROF_DEFAULT_SAMPLE_TYPE, name);
	wire_number(encoded, PPROF_TIME, wall_clock_ns(view->profile, view->range.from_ns));
	wire_number(encoded, PPROF_DURATION, duration_ns(view));
}

static uint8_t *put_locations(const struct pprof_writer *pprof, uint32_t stack_id, uint8_t *at)
{
	const struct sequence *stack = sequences_get(pprof->view->profile->stacks, stack_id);
	const uint32_t *ids = pprof->tables.location_ids;

	if (pprof->recursion_classes) {
		uint32_t kept[MAX_STACK_DEPTH];
		size_t count = recursion_fold_stack(pprof->recursion_classes, stack, kept);

		for (size_t i = 0; i < count; i++)
			at = wire_put_varint(at, ids[stack->items[kept[i]]]);
		return at;
	}
	for (uint32_t i = 0; i < stack->length; i++)
		if (ids[stack->items[i]])
			at = wire_put_varint(at, ids[stack->items[i]]);
	return at;
}

static uint8_t *put_values(const struct pprof_writer *pprof, const struct group_entry *entry,
			   uint8_t *at)
{
	const struct sample_group *group = index_key(&pprof->groups, entry->group);
	uint64_t samples =
		g_array_index(pprof->counts_samples, bool, group->column) ? entry->cost.samples : 0;

	for (uint32_t column = 0; column < pprof->column_count; column++) {
		at = wire_put_varint(at, column == group->column ? samples : 0);
		at = wire_put_varint(at, column == group->column ? entry->cost.period : 0);
	}
	return at;
}

static void encode_sample(const struct pprof_writer *pprof, const struct group_entry *entry,
			  GString *sample)
{
	uint8_t packed[MAX(MAX_STACK_DEPTH, 2 * MAX_EVENTS) * WIRE_MAX_VARINT];
	size_t size;
	const char *labels = g_bytes_get_data(pprof->labels->pdata[entry->group], &size);
	uint8_t *end = put_locations(pprof, entry->stack, packed);

	if (end == packed)
		end = wire_put_varint(end, pprof->tables.hidden_location_id);
	wire_bytes(sample, SAMPLE_LOCATIONS, packed, (size_t)(end - packed));
	wire_bytes(sample, SAMPLE_VALUES, packed,
		   (size_t)(put_values(pprof, entry, packed) - packed));
	g_string_append_len(sample, labels, (gssize)size);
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

static void write_samples(const struct pprof_writer *pprof, size_t first, GString *out)
{
	g_autoptr(GString) sample = g_string_new(NULL);
	g_autoptr(GString) plain = g_string_new(NULL);

	for (size_t i = first; i < MIN(first + SAMPLES_PER_PIECE, pprof->entry_count); i++) {
		encode_sample(pprof, &pprof->entries[i], sample);
		wire_move(plain, PPROF_SAMPLE, sample);
	}
	append_gzip_member(out, plain->str, plain->len);
}

static void write_piece(void *context, size_t index, G_GNUC_UNUSED unsigned worker,
			struct output *piece)
{
	const struct pprof_writer *pprof = context;

	if (index < pprof->table_pieces) {
		const GString *tables = pprof->tables.encoded;
		size_t start = index * TABLE_BYTES_PER_PIECE;

		append_gzip_member(piece->buffer, tables->str + start,
				   MIN(TABLE_BYTES_PER_PIECE, tables->len - start));
	} else {
		write_samples(pprof, (index - pprof->table_pieces) * SAMPLES_PER_PIECE,
			      piece->buffer);
	}
}

static void pprof_writer_fini(struct pprof_writer *pprof)
{
	g_ptr_array_unref(pprof->labels);
	g_array_unref(pprof->counts_samples);
	index_fini(&pprof->groups);
	g_free(pprof->entries);
	g_free(pprof->recursion_classes);
	pprof_tables_fini(&pprof->tables);
}

bool pprof_write(const struct export_request *request, struct output *output, GError **error)
{
	SCOPED(pprof_writer)
	pprof = {
		.view = request->view,
		.recursion_classes = recursion_classes_new(request->view),
		.counts_samples = g_array_new(false, false, sizeof(bool)),
		.labels = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
	};

	progress_begin(request->progress, "reading source lines", 0);
	pprof_tables_init(&pprof.tables, pprof.view);
	index_init(&pprof.groups, sizeof(struct sample_group));

	g_autofree uint32_t *groups = group_rows(&pprof);

	if (pprof.column_count > MAX_EVENTS)
		return error_set(error, ERROR_USAGE,
				 "more than %d events have samples: choose one with --event",
				 MAX_EVENTS);
	describe_profile(&pprof);
	pprof.entries =
		view_group_costs(pprof.view, groups, pprof.groups.count, NULL, &pprof.entry_count);
	pprof.table_pieces = pieces_count(pprof.tables.encoded->len, TABLE_BYTES_PER_PIECE);
	return pieces_write(request, output,
			    pprof.table_pieces + pieces_count(pprof.entry_count, SAMPLES_PER_PIECE),
			    write_piece, &pprof, error);
}
