#include "export/records/info.h"

#include "base/index.h"
#include "base/text.h"
#include "export/records/fields.h"
#include "import/records.h"

static void add_number(struct description *description, const char *name, uint64_t number)
{
	description_add(description, name, FIELD_NUMBER, 0, 0)->number = number;
}

static void add_text(struct description *description, const char *name, const char *text)
{
	description_add(description, name, FIELD_TEXT, 0, 0)->bytes =
		(struct bytes){ (const uint8_t *)text, strlen(text) };
}

static void describe_features(const struct recording *recording, struct description *description)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!recording->features[feature].data ||
		    feature_describe(recording, feature, description))
			continue;
		g_string_printf(description_compose(description), "feature_%u_damage", feature);
		add_text(description, description_keep(description), "it ends too early");
	}
}

static void describe_attr(const struct attr *attr, struct description *description)
{
	attr_describe(attr, description);
	description_open(description, "ids", FIELD_LIST, 0);
	for (unsigned i = 0; i < attr->ids->len; i++)
		add_number(description, NULL, g_array_index(attr->ids, uint64_t, i));
	description_close(description, 0);
}

static const char *byte_order(const struct recording *recording)
{
	return order_is_big_endian(recording->swapped) ? "big-endian" : "little-endian";
}

/* NULL unless the profile is of one perf.data, which then is described in full. */
static const struct recording *only_recording(const struct profile *profile)
{
	return profile->source_count == 1 && profile->sources[0].records
		       ? profile_recording(profile)
		       : NULL;
}

static uint32_t count_sampled_tids(const struct profile *profile)
{
	const struct recording *recording = only_recording(profile);
	SCOPED(index) tids = { 0 };
	bool recorded = false;

	if (!recording)
		return profile->event_count && profile->events[0].traits & EVENT_HAS_THREADS
			       ? profile->task_count
			       : 0;
	for (uint32_t i = 0; i < recording->attr_count; i++)
		recorded |= (recording->attrs[i].sample_type & PERF_SAMPLE_TID) != 0;
	index_init(&tids, sizeof(uint32_t));
	for (uint32_t task = 0; recorded && task < profile->task_count; task++)

		index_intern(&tids, &profile->tasks[task].tid, sizeof(uint32_t));
	return tids.count;
}

static void describe_counts(const struct profile *profile, struct description *description)
{
	const struct faults *faults = &profile->faults;

	add_number(description, "samples", faults->recorded_samples);
	add_number(description, "sampled_tids", count_sampled_tids(profile));
	add_number(description, "first_time", profile->first_ns);
	add_number(description, "last_time", profile->last_ns);
	add_number(description, "lost", faults->lost);
	add_number(description, "filtered", faults->filtered);
	add_number(description, "throttles", faults->throttles);
	add_number(description, "unreadable",
		   faults->unreadable_samples + faults->unreadable_records);
}

static void describe_record_counts(const struct recording *recording,
				   struct description *description)
{
	description_open(description, "records", FIELD_GROUP, 0);
	for (unsigned i = 0; i < recording->type_counts->len; i++) {
		struct type_count entry =
			g_array_index(recording->type_counts, struct type_count, i);

		record_type_append(entry.type, description_compose(description));
		add_number(description, description_keep(description), entry.count);
	}
	description_close(description, 0);
}

static void describe_files(const struct profile *profile, struct description *description)
{
	description_open(description, "files", FIELD_LIST, 0);
	for (const struct source *source = profile->sources;
	     source < profile->sources + profile->source_count; source++) {
		description_open(description, NULL, FIELD_GROUP, 0);
		add_text(description, "file", source->path);
		add_text(description, "format", source->format);
		if (source->host)
			add_text(description, "host", source->host);
		add_number(description, "first_time", source->first_ns);
		add_number(description, "last_time", source->last_ns);
		description_close(description, 0);
	}
	description_close(description, 0);
}

static void describe_events(const struct profile *profile, struct description *description)
{
	description_open(description, "events", FIELD_LIST, 0);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];
		const struct attr *attr = only_recording(profile) && !event->derived
						  ? &only_recording(profile)->attrs[i]
						  : NULL;

		description_open(description, NULL, FIELD_GROUP, 0);
		add_text(description, "name", attr ? attr->name : event->name);
		if (!event->pending) {
			add_number(description, "samples", event->total.samples);
			add_number(description, "period", event->total.period);
		}
		if (attr) {
			description_open(description, "attr", FIELD_GROUP, 0);
			describe_attr(attr, description);
			description_close(description, 0);
		}
		description_close(description, 0);
	}
	description_close(description, 0);
}

static void describe_build_ids(const struct recording *recording, struct description *description)
{
	description_open(description, "build_ids", FIELD_LIST, 0);
	for (unsigned i = 0; i < recording->build_ids->len; i++) {
		const struct build_id_entry *entry =
			&g_array_index(recording->build_ids, struct build_id_entry, i);

		description_open(description, NULL, FIELD_GROUP, 0);
		description_add(description, "build_id", FIELD_BYTES, 0, 0)->bytes =
			(struct bytes){ entry->id.bytes, entry->id.size };
		add_text(description, "path", entry->path);
		description_close(description, 0);
	}
	description_close(description, 0);
}

static const struct damage *damage_at(const struct profile *profile, unsigned index)
{
	return &g_array_index(profile->faults.damage, struct damage, index);
}

static void write_json(const struct profile *profile, struct output *output)
{
	const struct recording *recording = only_recording(profile);
	SCOPED(description) description = { 0 };

	add_text(&description, "file", profile->title);
	if (recording) {
		add_text(&description, "container", recording->container);
		add_text(&description, "byte_order", byte_order(recording));
		add_number(&description, "size", recording->size);
	} else {
		describe_files(profile, &description);
	}
	describe_counts(profile, &description);
	if (recording)
		describe_record_counts(recording, &description);
	description_open(&description, "damage", FIELD_LIST, 0);
	for (unsigned i = 0; i < profile->faults.damage->len; i++)
		add_text(&description, NULL, damage_at(profile, i)->text);
	description_close(&description, 0);
	describe_events(profile, &description);
	if (recording) {
		description_open(&description, "features", FIELD_GROUP, 0);
		describe_features(recording, &description);
		description_close(&description, 0);
		describe_build_ids(recording, &description);
	}

	struct json json = { output, .compact = true };

	json_open(&json, NULL, '{');
	fields_write_json(&description, 0, &json);
	json_finish(&json);
}

static void write_loss(const char *label, uint64_t count, const char *what, struct output *output)
{
	if (count)
		output_printf(output, "%-12s%s %s\n", label, text_count(count).text, what);
}

static void write_line(const char *label, const char *text, struct output *output)
{
	output_printf(output, "%-12s", label);
	output_printable(output, text);
	output_char(output, '\n');
}

static void write_source(const struct source *source, struct output *output)
{
	const struct recording *recording = source->records ? source->records->recording : NULL;

	write_line("File", source->path, output);
	if (recording)
		output_printf(output, "Format      %s%s, %s, %s bytes\n", recording->container,
			      recording->simpleperf ? " from simpleperf" : "",
			      byte_order(recording), text_count(recording->size).text);
	else
		write_line("Format", source->format, output);
}

static bool counts_all_samples(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->recorded_event_count; i++)
		if (!event_shows_samples(&profile->events[i]))
			return false;
	return true;
}

static void write_samples(const struct profile *profile, struct output *output)
{
	uint32_t tids = count_sampled_tids(profile);

	output_printf(output, "Samples     %s", text_count(profile->faults.recorded_samples).text);
	if (tids || only_recording(profile))
		output_printf(output, " in %s %s", text_count(tids).text,
			      tids == 1 ? "thread" : "threads");
	if (profile->last_ns > profile->first_ns)
		output_printf(output, " over %s",
			      text_duration(profile->last_ns - profile->first_ns).text);
	output_char(output, '\n');
}

static void write_overview(const struct profile *profile, struct output *output)
{
	const struct faults *faults = &profile->faults;

	for (uint32_t i = 0; i < profile->source_count; i++)
		write_source(&profile->sources[i], output);
	if (counts_all_samples(profile))
		write_samples(profile, output);
	write_loss("Lost", faults->lost, "dropped by the kernel", output);
	write_loss("Filtered", faults->filtered, "dropped by a filter", output);
	write_loss("Throttled", faults->throttles, "times", output);
	write_loss("Unreadable", faults->unreadable_samples + faults->unreadable_records, "records",
		   output);
	for (unsigned i = 0; i < faults->damage->len; i++)
		write_line("Damage", damage_at(profile, i)->text, output);
}

static void write_events(const struct profile *profile, struct output *output)
{

	output_printf(output, "\n%13s %22s  Event\n", "Samples", "Period");
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];

		output_printf(output, "%13s %22s  ",
			      event->pending || !event_shows_samples(event)
				      ? ""
				      : text_count(event->total.samples).text,
			      event->pending ? "" : text_count(event->total.period).text);
		output_printable(output, event->name);
		output_text(output, event->derived ? " (derived)\n" : "\n");
	}
}

static void write_record_counts(const GArray *counts, struct output *output)
{
	output_printf(output, "\n%13s  Type\n", "Records");
	for (unsigned i = 0; i < counts->len; i++) {
		struct type_count entry = g_array_index(counts, struct type_count, i);

		output_printf(output, "%13s  ", text_count(entry.count).text);
		record_type_append(entry.type, output->buffer);
		output_text(output, record_type_name(entry.type) ? "\n" : " (unknown)\n");
	}
}

static void write_section(const char *title, const char *name, struct description *description,
			  struct output *output)
{
	if (!description->count)
		return;
	output_printf(output, "\n%s", title);
	output_printable(output, name);
	output_char(output, '\n');
	fields_write_text(description, 0, 1, output);
	description_clear(description);
}

static void write_text(const struct profile *profile, struct output *output)
{
	const struct recording *recording = only_recording(profile);
	SCOPED(description) description = { 0 };

	write_overview(profile, output);
	write_events(profile, output);
	if (!recording)
		return;
	write_record_counts(recording->type_counts, output);
	for (uint32_t i = 0; i < recording->attr_count; i++) {
		describe_attr(&recording->attrs[i], &description);
		write_section("Event ", profile->events[i].name, &description, output);
	}
	describe_features(recording, &description);
	write_section("Header", "", &description, output);
	if (recording->build_ids->len)
		output_text(output, "\nBuild IDs\n");
	for (unsigned i = 0; i < recording->build_ids->len; i++) {
		const struct build_id_entry *entry =
			&g_array_index(recording->build_ids, struct build_id_entry, i);

		text_append_hex_bytes(g_string_append(output->buffer, "  "), entry->id.bytes,
				      entry->id.size);
		output_text(output, "  ");
		output_printable(output, entry->path);
		output_char(output, '\n');
	}
}

void info_write(const struct profile *profile, enum output_style style, struct output *output)
{
	(style == STYLE_JSON ? write_json : write_text)(profile, output);
}
