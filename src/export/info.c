#include "export/info.h"

#include "base/text.h"
#include "export/fields.h"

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

static void describe_counts(const struct profile *profile, struct description *description)
{
	const struct recording *recording = profile->recording;

	add_number(description, "samples", recording->sample_count);
	add_number(description, "sampled_tids", profile->sampled_tids);
	add_number(description, "first_time", profile->first_ns);
	add_number(description, "last_time", profile->last_ns);
	add_number(description, "lost", profile->model->lost);
	add_number(description, "filtered", profile->model->filtered);
	add_number(description, "throttles", profile->model->throttles);
	add_number(description, "unreadable",
		   profile->unreadable_samples + profile->model->unreadable_records);
	description_open(description, "records", FIELD_GROUP, 0);
	for (unsigned i = 0; i < recording->type_counts->len; i++) {
		struct type_count entry =
			g_array_index(recording->type_counts, struct type_count, i);

		record_type_append(entry.type, description_compose(description));
		add_number(description, description_keep(description), entry.count);
	}
	description_close(description, 0);
}

static void describe_events(const struct profile *profile, struct description *description)
{
	description_open(description, "events", FIELD_LIST, 0);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];

		description_open(description, NULL, FIELD_GROUP, 0);
		add_text(description, "name",
			 event->derived ? event->name : profile->recording->attrs[i].name);
		if (!event->pending) {
			add_number(description, "samples", event->total.samples);
			add_number(description, "period", event->total.period);
		}
		if (!event->derived) {
			description_open(description, "attr", FIELD_GROUP, 0);
			describe_attr(&profile->recording->attrs[i], description);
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

static void write_json(const struct profile *profile, struct output *output)
{
	const struct recording *recording = profile->recording;
	SCOPED(description) description = { 0 };

	add_text(&description, "file", recording->path);
	add_text(&description, "container", recording->container);
	add_text(&description, "byte_order", byte_order(recording));
	add_number(&description, "size", recording->size);
	describe_counts(profile, &description);
	description_open(&description, "damage", FIELD_LIST, 0);
	for (unsigned i = 0; i < recording->damage->len; i++)
		add_text(&description, NULL, recording->damage->pdata[i]);
	description_close(&description, 0);
	describe_events(profile, &description);
	description_open(&description, "features", FIELD_GROUP, 0);
	describe_features(recording, &description);
	description_close(&description, 0);
	describe_build_ids(recording, &description);
	output_char(output, '{');
	fields_write_json(&description, 0, output);
	output_text(output, "}\n");
}

static void write_loss(const char *label, uint64_t count, const char *what, struct output *output)
{
	if (count)
		output_printf(output, "%-12s%s %s\n", label, text_count(count).text, what);
}

static void write_overview(const struct profile *profile, struct output *output)
{
	const struct recording *recording = profile->recording;
	const struct model *model = profile->model;
	g_autofree char *path = text_printable(recording->path);

	output_printf(output, "File        %s\n", path);
	output_printf(output, "Format      %s%s, %s, %s bytes\n", recording->container,
		      recording->simpleperf ? " from simpleperf" : "", byte_order(recording),
		      text_count(recording->size).text);
	output_printf(output, "Samples     %s in %s %s", text_count(recording->sample_count).text,
		      text_count(profile->sampled_tids).text,
		      profile->sampled_tids == 1 ? "thread" : "threads");
	if (profile->last_ns > profile->first_ns)
		output_printf(output, " over %s",
			      text_duration(profile->last_ns - profile->first_ns).text);
	output_char(output, '\n');
	write_loss("Lost", model->lost, "dropped by the kernel", output);
	write_loss("Filtered", model->filtered, "dropped by a filter", output);
	write_loss("Throttled", model->throttles, "times", output);
	write_loss("Unreadable", profile->unreadable_samples + model->unreadable_records, "records",
		   output);
	for (unsigned i = 0; i < recording->damage->len; i++)
		output_printf(output, "Damage      %s\n",
			      (const char *)recording->damage->pdata[i]);
}

static void write_counts(const struct profile *profile, struct output *output)
{
	const GArray *counts = profile->recording->type_counts;

	output_printf(output, "\n%13s %22s  Event\n", "Samples", "Period");
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];

		output_printf(output, "%13s %22s  ",
			      event->pending ? "" : text_count(event->total.samples).text,
			      event->pending ? "" : text_count(event->total.period).text);
		output_printable(output, event->name);
		output_text(output, event->derived ? " (derived)\n" : "\n");
	}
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
	const struct recording *recording = profile->recording;
	SCOPED(description) description = { 0 };

	write_overview(profile, output);
	write_counts(profile, output);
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
