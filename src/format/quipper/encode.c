/*
 * Messages may be concatenated, which merges them. So each event goes out as a Data of its own,
 * between one that has the attrs and one that has the rest.
 */
#include "base/text.h"
#include "format/layout/branch.h"
#include "format/quipper.h"
#include "format/quipper/transfer.h"

static void put_message(const Quipper__Data *data, struct output *output)
{
	size_t start = output->buffer->len;

	g_string_set_size(output->buffer, start + quipper__data__get_packed_size(data));
	quipper__data__pack(data, (uint8_t *)output->buffer->str + start);
	output_drain(output);
}

static void put_attrs(struct transfer *transfer, const struct recording *recording,
		      struct output *output)
{
	Quipper__Data data = QUIPPER__DATA__INIT;

	ROWS(transfer, &data, file_attrs, file_attr,
	     attrs_of_perf(recording->attrs, recording->attr_count));
	for (uint32_t i = 0; i < data.n_file_attrs; i++) {
		Quipper__FileAttr *message = data.file_attrs[i];
		struct attr attr = recording->attrs[i];

		attr.size = PERF_ATTR_SIZE_VER3; /* the message has no later fields */
		transfer_attr(transfer, PART(transfer, message->attr, attr), &attr);
		message->ids = (void *)attr.ids->data;
		message->n_ids = attr.ids->len;
	}
	put_message(&data, output);
}

static bool put_event(struct transfer *transfer, const struct recording *recording,
		      const struct record *record, struct output *output)
{
	Quipper__Header header = QUIPPER__HEADER__INIT;
	Quipper__Event event = QUIPPER__EVENT__INIT, *events = &event;
	Quipper__Data data = QUIPPER__DATA__INIT;
	struct record_body body;

	transfer_reset(transfer);
	if (!record_decode(recording, record, &body) ||
	    !transfer_event(transfer, &recording->attrs[body.origin.attr], &event, &body))
		return false;
	SET(&header, type, record->type);
	SET(&header, misc, record->misc);
	SET(&header, size, (uint32_t)(record->size - body.payload.size));
	SET(&event, timestamp, body.origin.time_ns);
	event.header = &header;
	data.events = &events;
	data.n_events = 1;
	put_message(&data, output);
	return true;
}

static void add_statistics(struct transfer *transfer, const struct recording *recording,
			   const struct quipper_options *options, Quipper__Data *data)
{
	Quipper__Stats *stats = PART(transfer, data->stats, stats);

	SET(stats, num_sample_events, recording->sample_count);
	SET(stats, num_mmap_events,
	    (uint32_t)(recording_type_count(recording, PERF_RECORD_MMAP) +
		       recording_type_count(recording, PERF_RECORD_MMAP2)));
	SET(stats, num_fork_events, (uint32_t)recording_type_count(recording, PERF_RECORD_FORK));
	SET(stats, num_exit_events, (uint32_t)recording_type_count(recording, PERF_RECORD_EXIT));
	SET(stats, num_sample_events_mapped, options->mapped_samples);
	SET(stats, did_remap, false);
}

static void add_names_and_ids(struct transfer *transfer, const struct recording *recording,
			      Quipper__Data *data)
{
	ROWS(transfer, data, event_types, event_type,
	     attrs_of_perf(recording->attrs, recording->attr_count));
	for (uint32_t i = 0; i < data->n_event_types; i++) {
		SET(data->event_types[i], id, recording->attrs[i].config);
		transfer_name(transfer, NAME(data->event_types[i], name), recording->attrs[i].name);
	}

	struct build_id_entry *entries =
		transfer_alloc(transfer, recording->build_ids->len, sizeof *entries);

	ROWS(transfer, data, build_ids, build_id, recording->build_ids->len);
	for (size_t i = 0; i < data->n_build_ids; i++) {
		entries[i] = g_array_index(recording->build_ids, struct build_id_entry, i);
		transfer_build_id(transfer, data->build_ids[i], &entries[i]);
	}
}

static void append_item(GString *list, const char *item)
{
	g_string_append(g_string_append(list, list->len ? ", " : ""), item);
}

static void note_loss(GPtrArray *losses, const char *kind, GString *list)
{
	if (list->len)
		g_ptr_array_add(losses,
				g_strdup_printf("quipper's format has no place for these %s: %s",
						kind, list->str));
	g_string_free(list, true);
}

/* Our own two are made from the recording's fields, in `scratch`. */
static struct bytes body_of(const struct recording *recording, enum feature feature,
			    GString *scratch)
{
	struct packer packer = { g_string_truncate(scratch, 0), recording->swapped };
	const struct run_status *status = &recording->run_status;
	const uint64_t times[] = { status->start_ns, status->end_ns, status->elapsed_ns,
				   status->cpu_ns, status->flags };

	if (feature == FEATURE_ORIGINAL_TIME)
		packer_number(packer, (uint64_t)recording->mtime_ns, 8);
	else if (feature == FEATURE_RUN_TIMES && run_status_is_known(status))
		packer_words(packer, words_of(times, G_N_ELEMENTS(times)));
	return scratch->len ? bytes_of_buffer(scratch) : recording->features[feature];
}

static void put_metadata(struct transfer *transfer, const struct recording *recording,
			 const struct quipper_options *options, struct output *output,
			 GPtrArray *losses)
{
	Quipper__Data data = QUIPPER__DATA__INIT;
	uint64_t mask =
		1 << FEATURE_EVENTS | (recording->build_ids->len ? 1 << FEATURE_BUILD_ID : 0);
	GString *lost = g_string_new(NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);

	SET(&data, timestamp_sec, (uint64_t)recording->mtime_ns / 1000000000);
	add_statistics(transfer, recording, options, &data);
	add_names_and_ids(transfer, recording, &data);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct bytes body = body_of(recording, feature, scratch);

		if (!body.data || feature_describes_container(feature))
			continue;
		if (transfer_feature(transfer, feature, &data, recording, &body))
			mask |= (uint64_t)!feature_is_quipper_extension(feature) << feature % 64;
		else if (feature != FEATURE_TRACING_DATA)
			append_item(lost,
				    feature_name(feature) ? feature_name(feature) : "unknown");
	}
	data.metadata_mask = &mask;
	data.n_metadata_mask = 1;
	put_message(&data, output);
	note_loss(losses, "header sections", lost);
}

static void note_lost_records(const struct recording *recording, GPtrArray *losses)
{
	GString *lost = g_string_new(NULL);
	bool unknown = false;

	for (unsigned i = 0; i < recording->type_counts->len; i++) {
		struct type_count entry =
			g_array_index(recording->type_counts, struct type_count, i);
		const char *name = record_type_name(entry.type);

		unknown |= !name;
		entry.count -=
			entry.type == RECORD_EVENT_UPDATE ? recording->run_status_records : 0;
		if (name && entry.count && !event_type_is_supported(entry.type) &&
		    !record_type_describes_container(entry.type)) {
			append_item(lost, text_count(entry.count).text);
			g_string_append_printf(lost, " %s", name);
		}
	}
	if (recording_has_sleepers(recording))
		append_item(lost, "estimated waits");
	if (unknown)
		append_item(lost, "those of unknown types");
	note_loss(losses, "records", lost);
}

static void note_lost_fields(const struct recording *recording, GPtrArray *losses)
{
	GString *lost = g_string_new(NULL);
	uint64_t fields = 0, branch_fields = 0;

	for (uint32_t i = 0; i < recording->attr_count; i++) {
		fields |= recording->attrs[i].sample_type;
		branch_fields |= recording->attrs[i].branch_sample_type;
	}
	if (fields & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR))
		append_item(lost, "registers");
	if (fields & PERF_SAMPLE_STACK_USER)
		append_item(lost, "stack copies (extract --unwind turns them into callchains)");
	if (fields & PERF_SAMPLE_AUX)
		append_item(lost, "AUX data");
	if (branch_fields & BRANCH_COUNTERS)
		append_item(lost, "branch counters");
	note_loss(losses, "parts of samples", lost);
}

static bool is_of_sleeper(const struct recording *recording, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->misc & MISC_OWN_SAMPLE &&
	       recording_has_sleepers(recording);
}

bool quipper_encode(const struct recording *recording, const struct quipper_options *options,
		    struct output *output, GPtrArray *losses, GError **error)
{
	SCOPED(transfer) transfer;
	uint64_t unreadable = 0;

	transfer_init(&transfer);
	transfer.outward = true;
	transfer.strip_names = options->strip_names;
	transfer.swapped = recording->swapped;
	put_attrs(&transfer, recording, output);
	progress_begin(options->progress, "writing", recording->block_count);
	for (size_t i = 0; i < recording->block_count && !output->failure; i++) {
		if (progress_cancelled(options->progress))
			return error_set(error, ERROR_CANCELLED, "cancelled");
		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);)
			if (event_type_is_supported(record.type) &&
			    !is_of_sleeper(recording, &record))
				unreadable += !put_event(&transfer, recording, &record, output);
		progress_add(options->progress, 1);
	}
	note_lost_fields(recording, losses);
	note_lost_records(recording, losses);
	put_metadata(&transfer, recording, options, output, losses);
	if (unreadable)
		g_ptr_array_add(losses, g_strdup_printf("%s unreadable records are left out",
							text_count(unreadable).text));
	return true;
}
