#include "analysis/records/record_keys.h"

#include "format/data_source.h"
#include "format/tracepoint.h"
#include "import/records.h"
#include "profile/code.h"
#include "symbols/demangle.h"

#include <inttypes.h>

/* The code is a path, or with the lowest bit set, an id that no record names. */
static uint64_t code_cgroup(struct key_reader *reader, uint32_t row)
{
	struct sample sample;
	const char *path =
		profile_row_sample(reader->profile, row, &sample)
			? model_cgroup_path(profile_row_records(reader->profile, row)->model,
					    sample.cgroup)
			: NULL;

	return path ? (uint64_t)(uintptr_t)path << 1 : sample.cgroup << 1 | 1;
}

static void label_cgroup(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	if (code & 1)
		g_string_append_printf(reader->label, "[cgroup %" PRIu64 "]", code >> 1);
	else
		label_string(reader, code >> 1, value);
}

static uint64_t code_data_source(struct key_reader *reader, uint32_t row)
{
	struct sample sample;

	profile_row_sample(reader->profile, row, &sample);
	return sample.data_src;
}

static void label_data_source(struct key_reader *reader, uint64_t code,
			      struct key_value *value G_GNUC_UNUSED)
{
	reader->key.append_part(code, reader->label);
}

/* Where a sample's data address lies. */
static struct location data_location(const struct profile *profile, uint32_t row)
{
	const struct source *source = profile_row_source(profile, row);
	struct sample sample;

	if (!profile_row_sample(profile, row, &sample) || !sample.addr)
		return (struct location){ .object = UNKNOWN_OBJECT };

	uint32_t space = sample.addr >> 63 ? KERNEL_SPACE
					   : profile->threads[profile->samples.thread[row]].space;
	struct region region = model_find_region(source->records->model, space, sample.addr,
						 profile_row_moment(profile, row));
	struct location location = source_locate(source, region.mapping, sample.addr);

	/* A partial profile may not have the newest objects. */
	return location.object < profile->object_count
		       ? location
		       : (struct location){ .object = UNKNOWN_OBJECT };
}

static uint64_t code_data_object(struct key_reader *reader, uint32_t row)
{
	return (uintptr_t)profile_object(reader->profile,
					 data_location(reader->profile, row).object);
}

/* The code is a name, or with the lowest bit set, an object that has no name for the address. */
static uint64_t code_variable(struct key_reader *reader, uint32_t row)
{
	struct location at = data_location(reader->profile, row);
	struct symbol symbol;

	profile_find_functions(reader->profile, at.object, &at.offset, 1, &symbol);
	return symbol.name ? (uint64_t)(uintptr_t)symbol.name << 1 : (uint64_t)at.object << 1 | 1;
}

static void label_variable(struct key_reader *reader, uint64_t code,
			   struct key_value *value G_GNUC_UNUSED)
{
	if (code & 1) {
		const char *object = profile_object(reader->profile, (uint32_t)(code >> 1))->name;

		g_string_append_printf(reader->label, object[0] == '[' ? "%s" : "[%s]", object);
		return;
	}

	const char *symbol = (const char *)(uintptr_t)(code >> 1);
	g_autofree char *name = reader->profile->options.symbols.no_demangle
					? g_strdup(symbol)
					: demangle_short(symbol);

	g_string_append(reader->label, name);
}

/* If the print format only pads a number, the plain number is used. */
static bool append_field(const struct key_reader *reader, uint32_t row, const struct sample *sample,
			 size_t field, GString *out)
{
	const struct source *source = profile_row_source(reader->profile, row);
	const struct recording *recording = source->records->recording;
	struct address_namer namer = source_address_namer(source);

	if (!reader->key.unformatted &&
	    tracepoint_append_formatted(recording, sample, field,
					reader->profile->options.no_stacks ? NULL : &namer, out) &&
	    out->str[strspn(out->str, "0123456789 -")])
		return true;
	return tracepoint_append_field(recording, sample, field, g_string_truncate(out, 0));
}

static uint64_t code_field(struct key_reader *reader, uint32_t row)
{
	struct sample sample;

	if (!profile_row_sample(reader->profile, row, &sample))
		return 0;

	const struct recording *recording = profile_row_records(reader->profile, row)->recording;
	size_t field = tracepoint_find_field(recording, sample.origin.attr, reader->key.field);
	int64_t number = 0;
	bool is_number = tracepoint_field_number(recording, &sample, field, &number);

	/* The text also depends on the kernel, so the cache holds the texts of one attr only. */
	if (!reader->field_texts)
		reader->field_texts =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	if (reader->field_texts_attr != &recording->attrs[sample.origin.attr])
		g_hash_table_remove_all(reader->field_texts);
	reader->field_texts_attr = &recording->attrs[sample.origin.attr];

	char *label = is_number ? g_hash_table_lookup(reader->field_texts, &number) : NULL;

	if (label ||
	    !append_field(reader, row, &sample, field, g_string_truncate(reader->label, 0)))
		return (uintptr_t)label;
	label = g_string_chunk_insert_const(reader->values->labels, reader->label->str);
	if (is_number)
		g_hash_table_insert(reader->field_texts, g_memdup2(&number, sizeof number), label);
	return (uintptr_t)label;
}

static void label_field(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	label_string(reader, code, value);
	value->is_number = g_ascii_string_to_signed(reader->label->str, 10, INT64_MIN, INT64_MAX,
						    &value->number, NULL);
}

#define MEMORY_KEY(part) \
	.code = code_data_source, .make_label = label_data_source, .append_part = (part), \
	.needs = EVENT_HAS_DATA_SOURCE, .prepare = profile_require_records, \
	.recipe = "perf mem record", .event_stem = "mem-latency"
#define ADDRESS_KEY \
	.needs = EVENT_HAS_DATA_ADDRESS, .prepare = profile_require_records, \
	.recipe = "perf record -d, or perf mem record", .event_stem = "mem-latency"

static const struct key keys[] = {
	{ { "cgroup", "Cgroup", "control group" },
	  code_cgroup,
	  label_cgroup,
	  .needs = EVENT_HAS_CGROUP,
	  .prepare = profile_require_records,
	  .recipe = "perf record --all-cgroups" },
	{ { "mem", "Level", "cache or memory that served the access" },
	  MEMORY_KEY(data_source_append_level) },
	{ { "op", "Access", "load or store" }, MEMORY_KEY(data_source_append_operation) },
	{ { "tlb", "TLB", "how the address was translated" }, MEMORY_KEY(data_source_append_tlb) },
	{ { "snoop", "Snoop", "whether another core had the line" },
	  MEMORY_KEY(data_source_append_snoop) },
	{ { "locked", "Locked", "whether the access was atomic" },
	  MEMORY_KEY(data_source_append_lock) },
	{ { "data_sym", "Variable", "variable that was accessed" },
	  code_variable,
	  label_variable,
	  ADDRESS_KEY },
	{ { "data_dso", "Mapping", "mapping that was accessed" },
	  code_data_object,
	  label_object,
	  ADDRESS_KEY },
};

const struct key *record_key_at(size_t index)
{
	return index < G_N_ELEMENTS(keys) ? &keys[index] : NULL;
}

/* NULL unless the event is a tracepoint or is derived from one. */
static const struct recording *find_tracepoint(const struct profile *profile, uint32_t event,
					       uint32_t *attr)
{
	for (uint32_t i = 0;
	     profile->events[event].traits & EVENT_HAS_FIELDS && i < profile->source_count; i++) {
		const struct attr *found = source_event_attr(profile, &profile->sources[i], event);

		if (found) {
			*attr = (uint32_t)(found - profile->sources[i].records->recording->attrs);
			return profile->sources[i].records->recording;
		}
	}
	return NULL;
}

const char *const *event_field_names(const struct profile *profile, uint32_t event)
{
	uint32_t attr;
	const struct recording *recording = find_tracepoint(profile, event, &attr);

	return recording ? tracepoint_field_names(recording, attr) : NULL;
}

bool event_has_number(const struct profile *profile, uint32_t event, const char *field)
{
	uint32_t attr;
	const struct recording *recording = find_tracepoint(profile, event, &attr);

	return recording && tracepoint_field_location(recording, attr, field).size;
}

struct key tracepoint_field_key(const char *name, const char *field)
{
	return (struct key){ { name, field, "field of the tracepoint" },
			     code_field,
			     label_field,
			     .prepare = profile_require_records,
			     .field = field };
}
