#include "analysis/filter_syntax.h"
#include "analysis/key_reader.h"
#include "format/data_source.h"
#include "format/tracepoint.h"
#include "symbols/demangle.h"

#include <inttypes.h>

#define UNKNOWN_LABEL "[unknown]"
#define FIELD_PREFIX "field."

/* Codes and words of frames. */

static const struct function *frame_function(const struct key_reader *reader, uint32_t frame)
{
	const struct names *names = reader->profile->names;

	return names->functions[frame == NO_ID ? HIDDEN_FUNCTION : names->frame_functions[frame]];
}

static uint64_t code_function(struct key_reader *reader, uint32_t frame)
{
	return frame_function(reader, frame)->shown_as;
}

static void word_function(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	value->function = reader->profile->names->functions[code];
}

static uint64_t code_object(struct key_reader *reader, uint32_t frame)
{
	return frame_function(reader, frame)->object_id;
}

static void word_object(struct key_reader *reader, uint64_t code,
			struct key_value *value G_GNUC_UNUSED)
{
	const struct object *object = model_object(reader->profile->model, (uint32_t)code);
	const struct namesakes *namesakes = reader->values->namesakes;

	g_string_append(reader->label,
			namesakes ? namesakes_object_name(namesakes, object) : object->name);
}

static struct source_line frame_line(struct key_reader *reader, uint32_t frame)
{
	if (!reader->lines)
		reader->lines = names_lines(reader->profile->names, reader->profile);
	return frame == NO_ID ? (struct source_line){ 0 } : reader->lines[frame];
}

static uint64_t code_file(struct key_reader *reader, uint32_t frame)
{
	return (uintptr_t)frame_line(reader, frame).file;
}

static void word_string(struct key_reader *reader, uint64_t code,
			struct key_value *value G_GNUC_UNUSED)
{
	g_string_append(reader->label, code ? (const char *)(uintptr_t)code : UNKNOWN_LABEL);
}

static uint64_t code_line(struct key_reader *reader, uint32_t frame)
{
	return frame_line(reader, frame).file ? frame : NO_ID;
}

static void word_line(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	struct source_line line = frame_line(reader, (uint32_t)code);

	word_string(reader, (uintptr_t)line.file, value);
	if (line.file)
		g_string_append_printf(reader->label, ":%u", line.line);
}

/* Of the sample columns. */

static uint64_t code_thread_name(struct key_reader *reader, uint32_t row)
{
	return (uintptr_t)reader->profile->threads[reader->profile->samples.thread[row]].name;
}

static uint64_t code_pid(struct key_reader *reader, uint32_t row)
{
	const struct task *task = profile_row_task(reader->profile, row);

	return (uint64_t)task->pid_use << 32 | task->pid;
}

static uint64_t code_tid(struct key_reader *reader, uint32_t row)
{
	const struct task *task = profile_row_task(reader->profile, row);

	return (uint64_t)task->tid_use << 32 | task->tid;
}

static uint64_t code_cpu(struct key_reader *reader, uint32_t row)
{
	uint16_t cpu = reader->profile->samples.cpu[row];

	return cpu == UNKNOWN_CPU ? RECORD_UNKNOWN : cpu;
}

static void word_id(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	g_autofree char *id = spell_id((uint32_t)code, code >> 32 ? (uint32_t)(code >> 32) : NO_ID);

	g_string_append(reader->label, id);
	*value = (struct key_value){ .number = (int32_t)code, .is_number = true };
}

/* Of branches, whose stack is the target and then the source. */

static const struct function *branch_end(const struct key_reader *reader, uint32_t row,
					 size_t index)
{
	const struct profile *profile = reader->profile;

	return names_function_at(
		profile->names,
		sequences_get(profile->stacks, profile->samples.stack[row])->items[index]);
}

static uint64_t code_source(struct key_reader *reader, uint32_t row)
{
	return branch_end(reader, row, 1)->shown_as;
}

static uint64_t code_target(struct key_reader *reader, uint32_t row)
{
	return branch_end(reader, row, 0)->shown_as;
}

static uint64_t code_source_object(struct key_reader *reader, uint32_t row)
{
	return branch_end(reader, row, 1)->object_id;
}

static uint64_t code_target_object(struct key_reader *reader, uint32_t row)
{
	return branch_end(reader, row, 0)->object_id;
}

/* Of the record. */

static uint64_t code_cgroup(struct key_reader *reader, uint32_t row)
{
	struct sample sample;

	profile_row_sample(reader->profile, row, &sample);
	return sample.cgroup;
}

static void word_cgroup(struct key_reader *reader, uint64_t code,
			struct key_value *value G_GNUC_UNUSED)
{
	const char *path = model_cgroup_path(reader->profile->model, code);

	if (path)
		g_string_append(reader->label, path);
	else
		g_string_append_printf(reader->label, "[cgroup %" PRIu64 "]", code);
}

static uint64_t code_data_source(struct key_reader *reader, uint32_t row)
{
	struct sample sample;

	profile_row_sample(reader->profile, row, &sample);
	return sample.data_src;
}

static void word_data_source(struct key_reader *reader, uint64_t code,
			     struct key_value *value G_GNUC_UNUSED)
{
	reader->key.append_part(code, reader->label);
}

/* Where a sample's data address lies. */
static struct location data_location(const struct profile *profile, uint32_t row)
{
	struct sample sample;

	profile_row_sample(profile, row, &sample);

	uint64_t moment =
		model_moment(profile->model, sample.origin.time_ns, profile->samples.position[row]);
	uint32_t space = sample.addr >> 63 ? KERNEL_SPACE
					   : profile->threads[profile->samples.thread[row]].space;
	const struct mapping *mapping =
		sample.addr ? model_find_region(profile->model, space, sample.addr, moment).mapping
			    : NULL;

	if (!mapping)
		return (struct location){ .object = UNKNOWN_OBJECT };
	return (struct location){ .offset = mapping_offset(mapping, sample.addr),
				  .object = mapping->object };
}

static uint64_t code_data_object(struct key_reader *reader, uint32_t row)
{
	return data_location(reader->profile, row).object;
}

/* The lowest bit tells an object with no name for the address from a name. */
static uint64_t code_variable(struct key_reader *reader, uint32_t row)
{
	struct location at = data_location(reader->profile, row);
	const char *name =
		symbolizer_find_variable(reader->profile->symbolizer, at.object, at.offset).name;

	return name ? (uint64_t)(uintptr_t)name << 1 : (uint64_t)at.object << 1 | 1;
}

static void word_variable(struct key_reader *reader, uint64_t code,
			  struct key_value *value G_GNUC_UNUSED)
{
	if (code & 1) {
		const char *object =
			model_object(reader->profile->model, (uint32_t)(code >> 1))->name;

		g_string_append_printf(reader->label, object[0] == '[' ? "%s" : "[%s]", object);
		return;
	}

	const char *symbol = (const char *)(uintptr_t)(code >> 1);
	g_autofree char *name = reader->profile->options.symbols.no_demangle
					? g_strdup(symbol)
					: demangle_short(symbol);

	g_string_append(reader->label, name);
}

static size_t find_field(const struct recording *recording, uint32_t attr, const char *name)
{
	const char *const *names = tracepoint_field_names(recording, attr);

	for (size_t i = 0; names && names[i]; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return SIZE_MAX;
}

static uint64_t code_field(struct key_reader *reader, uint32_t row)
{
	const struct recording *recording = reader->profile->recording;
	struct sample sample;

	profile_row_sample(reader->profile, row, &sample);

	size_t field = find_field(recording, sample.origin.attr, reader->key.field);

	g_string_truncate(reader->label, 0);
	if (field == SIZE_MAX || !tracepoint_append_field(recording, &sample, field, reader->label))
		return 0;
	return (uintptr_t)g_string_chunk_insert_const(reader->values->labels, reader->label->str);
}

static void word_field(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	word_string(reader, code, value);
	value->is_number = g_ascii_string_to_signed(reader->label->str, 10, INT64_MIN, INT64_MAX,
						    &value->number, NULL);
}

#define BRANCH_KEY \
	.source = KEY_OF_STACK, .needs = PERF_SAMPLE_BRANCH_STACK, .recipe = "perf record -b", \
	.event_stem = "branch-stack"
#define MEMORY_KEY(part) \
	.code = code_data_source, .word = word_data_source, .append_part = (part), \
	.needs = PERF_SAMPLE_DATA_SRC, .recipe = "perf mem record", .event_stem = "mem-latency"
#define ADDRESS_KEY \
	.needs = PERF_SAMPLE_ADDR, .recipe = "perf record -d, or perf mem record", \
	.event_stem = "mem-latency"

static const struct key builtins[] = {
	{ { "sym", "Function", "function" },
	  code_function,
	  word_function,
	  .source = KEY_OF_FUNCTION },
	{ { "dso", "Object", "executable, library or module" },
	  code_object,
	  word_object,
	  .source = KEY_OF_FUNCTION },
	{ { "comm", "Name", "thread's name at the time" },
	  code_thread_name,
	  word_string,
	  .source = KEY_OF_THREAD },
	{ { "pid", "Process", "process id" }, code_pid, word_id, .source = KEY_OF_THREAD },
	{ { "tid", "Thread", "thread id" }, code_tid, word_id, .source = KEY_OF_THREAD },
	{ { "cpu", "CPU", "CPU number" },
	  code_cpu,
	  word_id,
	  .needs = PERF_SAMPLE_CPU,
	  .recipe = "perf record --sample-cpu" },
	{ { "cgroup", "Cgroup", "control group" },
	  code_cgroup,
	  word_cgroup,
	  .needs = PERF_SAMPLE_CGROUP,
	  .recipe = "perf record --all-cgroups" },
	{ { "srcfile", "File", "source file" }, code_file, word_string, .source = KEY_OF_LINE },
	{ { "srcline", "Line", "source file and line" },
	  code_line,
	  word_line,
	  .source = KEY_OF_LINE },
	{ { "sym_from", "Source", "function that branched" },
	  code_source,
	  word_function,
	  BRANCH_KEY },
	{ { "sym_to", "Target", "function that was branched to" },
	  code_target,
	  word_function,
	  BRANCH_KEY },
	{ { "dso_from", "Source object", "object that branched" },
	  code_source_object,
	  word_object,
	  BRANCH_KEY },
	{ { "dso_to", "Target object", "object that was branched to" },
	  code_target_object,
	  word_object,
	  BRANCH_KEY },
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
	  word_variable,
	  ADDRESS_KEY },
	{ { "data_dso", "Mapping", "mapping that was accessed" },
	  code_data_object,
	  word_object,
	  ADDRESS_KEY },
};

const struct key_info *key_at(size_t index)
{
	return index < G_N_ELEMENTS(builtins) ? &builtins[index].info : NULL;
}

static const struct key *find_builtin(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
		if (strcmp(builtins[i].info.name, name) == 0)
			return &builtins[i];
	return NULL;
}

static bool is_recorded(const struct profile *profile, uint32_t event, const struct key *key)
{
	return (profile->events[event].sample_type & key->needs) == key->needs;
}

static bool needs_other_event(const struct profile *profile, uint32_t event, const struct key *key)
{
	return key->needs == PERF_SAMPLE_BRANCH_STACK &&
	       profile->events[event].kind < EVENT_BRANCHES;
}

/* A field goes by its own name, unless a built-in key has that. */
static struct key field_key(const char *field)
{
	g_autofree char *prefixed = g_strconcat(FIELD_PREFIX, field, NULL);

	return (struct key){
		.info = { g_intern_string(find_builtin(field) ? prefixed : field), field,
			  "field of the tracepoint" },
		.code = code_field,
		.word = word_field,
		.field = field,
	};
}

bool key_find(const struct profile *profile, uint32_t event, const char *name, struct key *key,
	      GError **error)
{
	const struct key *builtin = find_builtin(name);

	if (builtin) {
		*key = *builtin;
		if (!is_recorded(profile, event, key))
			return error_set(error, ERROR_USAGE,
					 "these samples have no '%s': record with %s", name,
					 key->recipe);
		return !needs_other_event(profile, event, key) ||
		       error_set(error, ERROR_USAGE,
				 "'%s' needs --event branch-stack, which %s gives", name,
				 key->recipe);
	}

	uint32_t attr = profile->events[event].attr;
	size_t field = find_field(
		profile->recording, attr,
		name + (g_str_has_prefix(name, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0));

	if (field != SIZE_MAX) {
		*key = field_key(tracepoint_field_names(profile->recording, attr)[field]);
		return true;
	}

	g_autoptr(GArray) available = keys_available(profile, event);
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < available->len; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "",
				       g_array_index(available, struct key_info, i).name);
	return error_set(error, ERROR_USAGE, "'%s' is not a key; these samples have %s", name,
			 list->str);
}

static const char *find_event_of_stem(const struct profile *profile, const char *stem)
{
	for (uint32_t i = profile->recording->attr_count; stem && i < profile->event_count; i++)
		if (strcmp(profile->events[i].name, stem) == 0)
			return profile->events[i].name;
	return NULL;
}

GArray *keys_available(const struct profile *profile, uint32_t event)
{
	GArray *available = g_array_new(false, false, sizeof(struct key_info));
	const char *const *fields =
		tracepoint_field_names(profile->recording, profile->events[event].attr);

	for (const struct key *key = builtins; key < builtins + G_N_ELEMENTS(builtins); key++)
		if (is_recorded(profile, event, key) &&
		    (!needs_other_event(profile, event, key) ||
		     find_event_of_stem(profile, key->event_stem)))
			g_array_append_val(available, key->info);
	for (; fields && *fields; fields++) {
		struct key key = field_key(*fields);

		g_array_append_val(available, key.info);
	}
	return available;
}

const char *keys_preferred_event(const struct profile *profile, const char *keys)
{
	g_auto(GStrv) names = g_strsplit(keys, ",", -1);
	const char *event = NULL;

	for (char **name = names; *name && !event; name++) {
		const struct key *key = find_builtin(g_strstrip(*name));

		event = key ? find_event_of_stem(profile, key->event_stem) : NULL;
	}
	return event;
}
