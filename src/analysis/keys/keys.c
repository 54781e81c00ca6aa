#include "analysis/filters/filter_syntax.h"
#include "analysis/keys/key_reader.h"
#include "analysis/keys/span_keys.h"
#include "analysis/own_code.h"
#include "analysis/records/record_keys.h"

#include <inttypes.h>

#define UNKNOWN_LABEL "[unknown]"
#define FIELD_PREFIX "field."

/* Keys of frames. */

static const struct function *frame_function(const struct key_reader *reader, uint32_t frame)
{
	const struct names *names = reader->profile->names;

	return names->functions[frame == NO_ID ? HIDDEN_FUNCTION : names->frame_functions[frame]];
}

static uint64_t code_function(struct key_reader *reader, uint32_t frame)
{
	return frame_function(reader, frame)->shown_as;
}

static void label_function(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	value->function = reader->profile->names->functions[code];
}

static void label_namespace(struct key_reader *reader, uint64_t code,
			    struct key_value *value G_GNUC_UNUSED)
{
	function_append_namespace(reader->profile->names->functions[code], reader->label);
}

/* Copies of a function in several objects share the row of the first. */
static uint64_t shown_object(const struct key_reader *reader, const struct function *function)
{
	return (uintptr_t)reader->profile->names->functions[function->shown_as]->object;
}

static uint64_t code_object(struct key_reader *reader, uint32_t frame)
{
	return shown_object(reader, frame_function(reader, frame));
}

void label_object(struct key_reader *reader, uint64_t code, struct key_value *value G_GNUC_UNUSED)
{
	const struct object *object = (const struct object *)(uintptr_t)code;
	const struct name_aliases *name_aliases = reader->values->name_aliases;

	g_string_append(reader->label, name_aliases ? name_aliases_object_name(name_aliases, object)
						    : object->name);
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

void label_string(struct key_reader *reader, uint64_t code, struct key_value *value G_GNUC_UNUSED)
{
	g_string_append(reader->label, code ? (const char *)(uintptr_t)code : UNKNOWN_LABEL);
}

static uint64_t code_line(struct key_reader *reader, uint32_t frame)
{
	return frame_line(reader, frame).file ? frame : NO_ID;
}

static void label_line(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	struct source_line line = frame_line(reader, (uint32_t)code);

	label_string(reader, (uintptr_t)line.file, value);
	if (line.file)
		g_string_append_printf(reader->label, ":%u", line.line);
}

/* Keys of the sample columns. */

static uint64_t code_thread_name(struct key_reader *reader, uint32_t row)
{
	return (uintptr_t)reader->profile->threads[reader->profile->samples.thread[row]].name;
}

static uint64_t code_command(struct key_reader *reader, uint32_t row)
{
	const struct profile *profile = reader->profile;
	const struct sampled_thread *thread = &profile->threads[profile->samples.thread[row]];

	return (uintptr_t)(thread->command ? thread->command
					   : profile->tasks[thread->task].process_name);
}

/*
 * "worker-12" is of the pool "worker", and "kworker/3:1H" of "kworker". A number within the name
 * stays, since it mostly tells pools apart, as in "pool-2-thread-7".
 */
static void label_pool(struct key_reader *reader, uint64_t code,
		       struct key_value *value G_GNUC_UNUSED)
{
	const char *name = (const char *)(uintptr_t)code;
	size_t length = strlen(name), stem = length;

	while (stem > 0 && strchr("0123456789-_/:#.()[] ", name[stem - 1]))
		stem--;
	if (g_str_has_prefix(name, "kworker/"))
		length = strlen("kworker");
	else if (stem > 0 && strpbrk(name + stem, "0123456789"))
		length = stem;
	g_string_append_len(reader->label, name, (gssize)length);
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

	return cpu == UNKNOWN_CPU ? NO_ID : cpu;
}

static uint64_t code_path(struct key_reader *reader, uint32_t row)
{
	return (uintptr_t)profile_row_source(reader->profile, row)->path;
}

static uint64_t code_host(struct key_reader *reader, uint32_t row)
{
	return (uintptr_t)profile_row_source(reader->profile, row)->host;
}

static void label_id(struct key_reader *reader, uint64_t code, struct key_value *value)
{
	g_autofree char *id =
		format_id((uint32_t)code, code >> 32 ? (uint32_t)(code >> 32) : NO_ID);

	g_string_append(reader->label, id);
	*value = (struct key_value){ .number = (int32_t)code, .is_number = true };
}

/* Keys of branches. The stack of a branch is its target and then its source. */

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
	return shown_object(reader, branch_end(reader, row, 1));
}

static uint64_t code_target_object(struct key_reader *reader, uint32_t row)
{
	return shown_object(reader, branch_end(reader, row, 0));
}

#define THREAD_KEY .source = KEY_OF_THREAD, .needs = EVENT_HAS_THREADS, .recipe = "perfdive record"
#define BRANCH_KEY \
	.source = KEY_OF_STACK, .needs = EVENT_HAS_BRANCHES, .recipe = "perf record -b", \
	.event_stem = "branch-stack"

static const struct key builtins[] = {
	{ { "sym", "Function", "function" },
	  code_function,
	  label_function,
	  .source = KEY_OF_FUNCTION },
	{ { "dso", "Object", "executable, library or module" },
	  code_object,
	  label_object,
	  .source = KEY_OF_FUNCTION },
	{ { "namespace", "Namespace", "C++ namespace, Rust crate or package" },
	  code_function,
	  label_namespace,
	  .source = KEY_OF_FUNCTION,
	  .yields_to_field = true },
	{ { "comm", "Name", "thread's name at the time" },
	  code_thread_name,
	  label_string,
	  THREAD_KEY },
	{ { "command", "Command", "process's program, and the files that it was given" },
	  code_command,
	  label_string,
	  THREAD_KEY,
	  .yields_to_field = true },
	{ { "pool", "Pool", "thread's name without its number" },
	  code_thread_name,
	  label_pool,
	  THREAD_KEY,
	  .yields_to_field = true },
	{ { "pid", "Process", "process id" }, code_pid, label_id, THREAD_KEY },
	{ { "tid", "Thread", "thread id" }, code_tid, label_id, THREAD_KEY },
	{ { "cpu", "CPU", "CPU number" },
	  code_cpu,
	  label_id,
	  .needs = EVENT_HAS_CPU,
	  .recipe = "perf record --sample-cpu" },
	{ { "file", "Input", "file that the sample is from" },
	  code_path,
	  label_string,
	  .source = KEY_OF_THREAD },
	{ { "host", "Host", "machine that was recorded" },
	  code_host,
	  label_string,
	  .source = KEY_OF_THREAD },
	{ { "srcfile", "File", "source file" }, code_file, label_string, .source = KEY_OF_LINE },
	{ { "srcline", "Line", "source file and line" },
	  code_line,
	  label_line,
	  .source = KEY_OF_LINE },
	{ { "sym_from", "Source", "function that branched" },
	  code_source,
	  label_function,
	  BRANCH_KEY },
	{ { "sym_to", "Target", "function that was branched to" },
	  code_target,
	  label_function,
	  BRANCH_KEY },
	{ { "dso_from", "Source object", "object that branched" },
	  code_source_object,
	  label_object,
	  BRANCH_KEY },
	{ { "dso_to", "Target object", "object that was branched to" },
	  code_target_object,
	  label_object,
	  BRANCH_KEY },

};

/* NULL past the last. */
static const struct key *builtin_at(size_t index)
{
	static const struct key *(*const more[])(size_t) = { record_key_at, span_key_at };

	if (index < G_N_ELEMENTS(builtins))
		return &builtins[index];
	index -= G_N_ELEMENTS(builtins);
	for (size_t list = 0; list < G_N_ELEMENTS(more); list++)
		for (size_t i = 0; more[list](i); i++)
			if (index-- == 0)
				return more[list](i);
	return NULL;
}

const struct key_info *key_at(size_t index)
{
	return builtin_at(index) ? &builtin_at(index)->info : NULL;
}

static const struct key *find_builtin(const char *name)
{
	for (size_t i = 0; builtin_at(i); i++)
		if (strcmp(builtin_at(i)->info.name, name) == 0)
			return builtin_at(i);
	return NULL;
}

static bool is_recorded(const struct profile *profile, uint32_t event, const struct key *key)
{
	return (profile->events[event].traits & key->needs) == key->needs;
}

static bool needs_other_event(const struct profile *profile, uint32_t event, const struct key *key)
{
	return key->needs == EVENT_HAS_BRANCHES && !profile->events[event].of_branches;
}

static bool yields_to_field(const struct profile *profile, uint32_t event, const struct key *key)
{
	const char *const *fields = event_field_names(profile, event);

	return key->yields_to_field && !profile->events[event].has_links && fields &&
	       g_strv_contains(fields, key->info.name);
}

/* A field goes by its own name, unless a built-in key has that. */
static struct key field_key(const struct profile *profile, uint32_t event, const char *field)
{
	const struct key *builtin = find_builtin(field);
	g_autofree char *prefixed = g_strconcat(FIELD_PREFIX, field, NULL);

	return tracepoint_field_key(
		g_intern_string(builtin && !yields_to_field(profile, event, builtin) ? prefixed
										     : field),
		field);
}

/* The event that a key calls for; NO_ID if it has none, or the profile lacks it. */
static uint32_t event_of_key(const struct profile *profile, const struct key *key)
{
	return key && key->event_stem ? profile_find_derived_event(profile, key->event_stem)
				      : NO_ID;
}

static bool is_of_other_event(const struct profile *profile, uint32_t event, const struct key *key)
{
	uint32_t other = event_of_key(profile, key);

	return other != NO_ID && !is_recorded(profile, event, key) &&
	       is_recorded(profile, other, key);
}

bool key_find(const struct profile *profile, uint32_t event, const char *name, struct key *key,
	      GError **error)
{
	const struct key *builtin = find_builtin(name);

	if (builtin && !yields_to_field(profile, event, builtin)) {
		*key = *builtin;
		if (is_of_other_event(profile, event, key))
			return error_set(error, ERROR_USAGE, "'%s' needs --event %s", name,
					 key->event_stem);
		if (!is_recorded(profile, event, key))
			return error_set(error, ERROR_USAGE,
					 "these samples have no '%s': record with %s", name,
					 key->recipe);
		if (needs_other_event(profile, event, key))
			return error_set(error, ERROR_USAGE,
					 "'%s' needs --event branch-stack, which %s gives", name,
					 key->recipe);
		return !key->prepare || key->prepare(profile, error);
	}

	const char *wanted =
		name + (g_str_has_prefix(name, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0);

	for (const char *const *field = event_field_names(profile, event); field && *field;
	     field++) {
		if (strcmp(*field, wanted) == 0) {
			*key = field_key(profile, event, *field);
			return key->prepare(profile, error);
		}
	}

	g_autoptr(GArray) available = keys_available(profile, event);
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < available->len; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "",
				       g_array_index(available, struct key_info, i).name);
	return error_set(error, ERROR_USAGE, "'%s' is not a key; these samples have %s", name,
			 list->str);
}

GArray *keys_available(const struct profile *profile, uint32_t event)
{
	GArray *available = g_array_new(false, false, sizeof(struct key_info));
	const char *const *fields = event_field_names(profile, event);

	for (size_t i = 0; builtin_at(i); i++) {
		const struct key *key = builtin_at(i);

		if (is_recorded(profile, event, key) && !yields_to_field(profile, event, key) &&
		    (!needs_other_event(profile, event, key) ||
		     event_of_key(profile, key) != NO_ID))
			g_array_append_val(available, key->info);
	}
	for (; fields && *fields; fields++) {
		struct key key = field_key(profile, event, *fields);

		g_array_append_val(available, key.info);
	}
	return available;
}

const char *keys_preferred_event(const struct profile *profile, const char *keys)
{
	g_auto(GStrv) names = g_strsplit(keys, ",", -1);
	uint32_t event = NO_ID;

	for (char **name = names; *name && event == NO_ID; name++)
		event = event_of_key(profile, find_builtin(g_strstrip(*name)));
	return event == NO_ID ? NULL : profile->events[event].name;
}

bool keys_suit_event(const struct profile *profile, uint32_t event, const char *keys)
{
	g_auto(GStrv) names = g_strsplit(keys, ",", -1);
	bool suit = true;

	for (char **name = names; *name; name++) {
		const struct key *key = find_builtin(g_strstrip(*name));

		suit &= !key || !key->event_stem ||
			(key->yields_to_field && is_recorded(profile, event, key));
	}
	return suit;
}
