/* The text of `perf script`, as samples with names. */
#include "import/summary.h"

#include "base/text.h"
#include "import/script/blocks.h"
#include "import/script/frame.h"

#include <inttypes.h>

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
	MAX_LINES = 200000000, /* besides the frames */
	SURVEYED_SIZE = 1 << 20,
	MOST_LEADING_LINES = 20, /* such as the command, and perf's warnings */
	PRINTED_DEPTH = 127,     /* unless --max-stack says otherwise */
};

struct script {
	struct summary summary;
	struct blocks blocks;
	struct index frames; /* hashes of their texts, by location from `first_location` on */
	uint32_t first_location;
	struct index event_names; /* the same for events, whose ids follow */
	GArray *events;
	GArray *stack;
	GArray *cut_rows; /* uint32_t */
	uint64_t period_sum;
};

static bool begins_with_header(struct bytes text)
{
	struct lines lines = lines_of(text);
	struct substring first, second;

	return lines_next(&lines, &first) && substring_has_prefix(first, "# ========") &&
	       lines_next(&lines, &second) && substring_has_prefix(second, "# captured on");
}

/* ftrace's text has times and events too, but its name ends in "-PID" and flags follow the CPU. */
static bool is_convincing(const struct blocks *blocks, const struct heading *heading)
{
	if (blocks->has_stack)
		return heading->time_ns || heading->has_tid ||
		       substring_length(
			       frame_parse(g_array_index(blocks->frames, struct substring, 0))
				       .symbol);
	return (heading->time_ns && heading->has_tid) ||
	       (blocks->frames->len && (heading->time_ns || heading->has_tid));
}

static bool script_recognise(struct bytes start)
{
	SCOPED(blocks) blocks;
	struct heading heading;

	start.size = MIN(start.size, SURVEYED_SIZE);
	blocks_init(&blocks, start, true);
	if (!start.size || memchr(start.data, 0, MIN(start.size, 4096)))
		return false;
	while (blocks_next(&blocks, &heading) && blocks.stray_lines <= MOST_LEADING_LINES)
		if (is_convincing(&blocks, &heading))
			return true;
	return begins_with_header(start);
}

/* All samples have the same fields, so one without an ID shows that "web 1" is a name. */
static bool prints_tids(struct bytes text)
{
	SCOPED(blocks) blocks;
	struct heading heading;
	int64_t lead = 0;

	blocks_init(&blocks, (struct bytes){ text.data, MIN(text.size, SURVEYED_SIZE) }, true);
	while (blocks_next(&blocks, &heading))
		lead += heading.has_tid ? 1 : -9;
	return lead > 0;
}

/* Each sample but the first begins with a line that is no indented frame, or follows one. */
static uint64_t count_possible_samples(struct bytes text)
{
	struct lines lines = lines_of(text);
	uint64_t count = 1;

	for (struct substring line; lines_next(&lines, &line);)
		count += !frame_is_indented(line);
	return count;
}

static uint32_t find_object(struct script *script, struct printed_frame frame)
{
	g_autofree char *path = substring_copy(frame.object);
	g_autofree char *name = g_path_get_basename(path);

	if (!*path)
		return summary_object(&script->summary, frame.in_kernel ? KERNEL_PATH : "[unknown]",
				      (struct build_id){ 0 });
	if (g_str_has_prefix(name, "perf-") && g_str_has_suffix(name, ".map")) {
		name[strlen(name) - strlen(".map")] = '\0';
		g_free(path);
		path = g_strconcat("[JIT] tid ", name + strlen("perf-"), NULL);
	}
	if (frame.in_kernel && path[0] == '[' && !g_str_has_prefix(path, "[kernel.") &&
	    !g_str_has_prefix(path, "[vsyscall"))
		return summary_module(&script->summary, path);
	return summary_object(&script->summary, path, (struct build_id){ 0 });
}

static void add_location(struct script *script, const struct substring *lines, size_t count)
{
	g_autofree struct source_frame *frames = g_new0(struct source_frame, count);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct printed_frame frame = { 0 };

	for (size_t i = 0; i < count; i++) {
		frame = frame_parse(lines[i]);
		g_ptr_array_add(names, substring_copy(frame.symbol));
		frames[i].name = names->pdata[i];
	}
	summary_location(&script->summary, find_object(script, frame), frames, count);
}

/* The lines are those of one address, and follow each other in the text. */
static uint32_t intern_location(struct script *script, const struct substring *lines, size_t count)
{
	XXH128_hash_t hash =
		XXH3_128bits(lines->start, (size_t)(lines[count - 1].end - lines->start));
	uint32_t known = script->frames.count;
	uint32_t index = index_intern(&script->frames, &hash, sizeof hash);

	if (index == known)
		add_location(script, lines, count);
	return script->first_location + index;
}

static void add_stack(struct script *script, size_t line_count)
{
	static const char unknown[] = "0";
	const GArray *frames = script->blocks.frames;
	const struct substring *lines = line_count ? (const void *)frames->data
						   : &(struct substring){ unknown, unknown + 1 };
	size_t count = CLAMP(line_count, 1, MAX_STACK_DEPTH);

	g_array_set_size(script->stack, 0);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && frame_is_inlined(lines[end - 1]) &&
		       frames_share_address(lines[first], lines[end]))
			end++;

		uint32_t location = intern_location(script, lines + first, end - first);

		g_array_append_val(script->stack, location);
	}
	summary_stack(&script->summary, (const void *)script->stack->data, script->stack->len);
}

static uint32_t add_event(struct script *script, const struct heading *heading)
{
	g_autofree char *name = substring_copy(heading->event);
	bool is_clock = g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");

	return profile_add_event(
		script->summary.profile, script->summary.source,
		(struct event){
			.name = *name ? name : "samples",
			.unit = is_clock && heading->has_period ? UNIT_NANOSECONDS : UNIT_COUNT,
			.on_cpu = is_clock || g_regex_match_simple("^(cpu\\w*/)?(cpu-)?cycles\\b",
								   name, G_REGEX_RAW, 0),
		});
}

/* NO_ID past the limit on events. */
static uint32_t intern_event(struct script *script, const struct heading *heading)
{
	XXH128_hash_t hash = XXH3_128bits(heading->event.start, substring_length(heading->event));
	uint32_t index = index_intern(&script->event_names, &hash, sizeof hash);

	if (index == script->events->len)
		g_array_append_vals(script->events, &(uint32_t){ add_event(script, heading) }, 1);
	return g_array_index(script->events, uint32_t, index);
}

static void note_traits(struct event *event, const struct heading *heading, bool has_stack)
{
	event->traits |=
		(heading->has_tid || substring_length(heading->comm) ? EVENT_HAS_THREADS : 0) |
		(heading->cpu < UNKNOWN_CPU ? EVENT_HAS_CPU : 0) |
		(has_stack ? EVENT_HAS_CALLERS : 0);
	if (has_stack)
		event->chain_limit = PRINTED_DEPTH;
}

static bool add_sample(struct script *script, const struct heading *heading, GError **error)
{
	struct profile *profile = script->summary.profile;
	uint32_t event = intern_event(script, heading);
	struct cost cost = { .period = heading->has_period ? heading->period : 1, .samples = 1 };
	g_autofree char *name = substring_copy(heading->comm);

	if (event == NO_ID)
		return error_set(error, ERROR_IO, "has too many events");
	if (__builtin_add_overflow(script->period_sum, cost.period, &script->period_sum))
		return error_set(error, ERROR_IO, "its periods add up to more than 2^64");
	note_traits(&profile->events[event], heading, script->blocks.has_stack);

	GArray *frames = script->blocks.frames;
	bool is_cut =
		frames->len > 1 &&
		frame_ends_cut_stack(g_array_index(frames, struct substring, frames->len - 1));

	add_stack(script, frames->len - is_cut);

	uint32_t thread =
		summary_thread(&script->summary, *name ? name : NULL, heading->pid, heading->tid);
	uint32_t row = summary_row(&script->summary, thread, event, cost);

	profile->samples.time_ns[row] = heading->time_ns;
	profile->samples.cpu[row] = (uint16_t)MIN(heading->cpu, UNKNOWN_CPU);
	if (is_cut)
		g_array_append_val(script->cut_rows, row);
	return true;
}

/* Pasted text often lacks its last line feed, but then it ends in a whole frame. */
static bool is_cut_off(const struct blocks *blocks, struct bytes text, bool frames_close)
{
	const GArray *frames = blocks->frames;
	uint8_t last = text.data[text.size - 1];

	if (blocks->lines.at < blocks->lines.end || last == '\n' || last == '\r' || !frames_close)
		return false;
	return !frames->len ||
	       !substring_has_suffix(g_array_index(frames, struct substring, frames->len - 1), ")");
}

static bool read_samples(struct script *script, struct bytes text, struct progress *progress,
			 GError **error)
{
	const GArray *frames = script->blocks.frames;
	bool frames_close = false; /* those of the sample before end in their object */

	for (struct heading heading;
	     !progress_cancelled(progress) && blocks_next(&script->blocks, &heading);) {
		if (is_cut_off(&script->blocks, text, frames_close)) {
			profile_add_damage(script->summary.profile, script->summary.source,
					   "its last sample is cut short, and is not read",
					   "All that could be read is shown.");
			break;
		}
		if (!add_sample(script, &heading, error))
			return false;
		frames_close =
			frames->len &&
			substring_has_suffix(g_array_index(frames, struct substring, 0), ")");
	}
	return script->events->len || progress_cancelled(progress) ||
	       error_set(error, ERROR_IO,
			 "has perf's header, but no samples as perf script prints them");
}

static void describe_source(struct script *script)
{
	struct profile *profile = script->summary.profile;
	const struct blocks *blocks = &script->blocks;
	g_autofree char *host = blocks->host.start ? substring_copy(blocks->host) : NULL;
	g_autofree char *damage = g_strdup_printf(
		"line %" PRIu64 " is no part of a sample, and is not read (%s such in all)",
		blocks->first_stray_line, text_count(blocks->stray_lines).text);

	profile->sources[script->summary.source].host = profile_intern(profile, host);
	profile->faults.lost += blocks->lost;
	if (blocks->stray_lines)
		profile_add_damage(profile, script->summary.source, damage,
				   "Keep perf's messages out of the text: perf script >FILE");
}

static void mark_cut_stacks(struct profile *profile, const GArray *rows)
{
	for (guint i = 0; i < rows->len; i++)
		profile_set_stack_end(profile,
				      profile->samples.stack[g_array_index(rows, uint32_t, i)],
				      UNWIND_UNEXPLAINED);
}

static bool script_read(struct import_context *context, uint32_t source, struct import_input *input,
			GError **error)
{
	struct bytes text = input_file_bytes(input->file);
	uint64_t most_samples = count_possible_samples(text);

	if (most_samples > MAX_LINES)
		return error_set(error, ERROR_IO, "has more than %s lines besides its frames",
				 text_count(MAX_LINES).text);

	struct script script = {
		.first_location = context->profile->location_count,
		.events = g_array_new(false, false, sizeof(uint32_t)),
		.stack = g_array_new(false, false, sizeof(uint32_t)),
		.cut_rows = g_array_new(false, false, sizeof(uint32_t)),
	};

	progress_begin(context->progress, "reading samples", 0);
	summary_init(&script.summary, context->profile, source, most_samples);
	blocks_init(&script.blocks, text, prints_tids(text));
	index_init(&script.frames, sizeof(XXH128_hash_t));
	index_init(&script.event_names, sizeof(XXH128_hash_t));

	bool read = read_samples(&script, text, context->progress, error);

	describe_source(&script);
	index_fini(&script.event_names);
	index_fini(&script.frames);
	blocks_fini(&script.blocks);
	g_array_unref(script.events);
	g_array_unref(script.stack);
	summary_fini(&script.summary);
	mark_cut_stacks(context->profile, script.cut_rows);
	g_array_unref(script.cut_rows);
	return read;
}

const struct importer script_importer = { "perf script's text", script_recognise, script_read };
