/* Folded stacks: each line becomes a row. */
#include "import/folded/survey.h"
#include "import/summary.h"

#include <inttypes.h>

#define UNKNOWN_OBJECT_PATH "[unknown]"

struct folded {
	struct folded_survey survey;
	struct summary summary;
	struct index hashes; /* of the frames' texts, by location from `first_location` on */
	uint32_t first_location;
	GArray *stack;
	uint32_t thread, event;
};

/* The marks that stackcollapse and async-profiler put behind a name say what kind of code it is. */
static const char *take_mark(char *name)
{
	size_t length = strlen(name);
	char *mark = length > strlen("_[k]") ? name + length - strlen("_[k]") : NULL;

	if (!mark || strncmp(mark, "_[", 2) != 0 || mark[3] != ']' || !strchr("kji01", mark[2]))
		return UNKNOWN_OBJECT_PATH;
	*mark = '\0';
	return mark[2] == 'k' ? "[kernel.kallsyms]" : "[JIT]";
}

static uint32_t intern_frame(struct folded *folded, const char *start, const char *end)
{
	XXH128_hash_t hash = XXH3_128bits(start, (size_t)(end - start));
	uint32_t known = folded->hashes.count,
		 index = index_intern(&folded->hashes, &hash, sizeof hash);

	if (index == known) {
		g_autofree char *name = g_strndup(start, (size_t)(end - start));
		uint32_t object =
			summary_object(&folded->summary, take_mark(name), (struct build_id){ 0 });

		summary_location(&folded->summary, object,
				 &(struct source_frame){
					 .name = strcmp(name, "[unknown]") != 0 ? name : NULL },
				 1);
	}
	return folded->first_location + index;
}

/* A semicolon at either end separates nothing. A stack without frames gets one without a name. */
static void add_stack(struct folded *folded, struct substring frames, struct cost cost)
{
	frames.end -= frames.start < frames.end && frames.end[-1] == ';';
	frames.start += frames.start < frames.end && *frames.start == ';';
	g_array_set_size(folded->stack, 0);
	for (const char *end = frames.end, *mark = end;
	     mark && folded->stack->len < MAX_STACK_DEPTH; end = mark) {
		mark = memrchr(frames.start, ';', (size_t)(end - frames.start));

		uint32_t location = intern_frame(folded, mark ? mark + 1 : frames.start, end);

		g_array_append_val(folded->stack, location);
	}
	summary_stack(&folded->summary, (const void *)folded->stack->data, folded->stack->len);
	summary_row(&folded->summary, folded->thread, folded->event, cost);
}

static struct cost cost_of(const struct folded_survey *survey, struct folded_number number)
{
	uint64_t period =
		survey->has_fractions ? number.whole * MILLION + number.millionths : number.whole;
	uint64_t samples = survey->line_is_a_sample ? 1 : number.whole / MAX(survey->period, 1);

	return (struct cost){ period, MAX(samples, 1) };
}

static void read_lines(struct folded *folded, struct bytes file, struct progress *progress)
{
	struct lines lines = lines_of(file);

	for (struct folded_line line;
	     !progress_cancelled(progress) && folded_next_line(&lines, &line);)
		if (line.kind == FOLDED_STACK && (line.number.whole || line.number.millionths))
			add_stack(folded, line.text, cost_of(&folded->survey, line.number));
}

static struct event describe_event(const struct folded_survey *survey)
{
	bool counts_samples = survey->period || survey->line_is_a_sample;

	return (struct event){
		.name = survey->has_fractions ? "millionths" : "samples",
		.traits = EVENT_HAS_CALLERS | (counts_samples ? 0 : EVENT_HAS_WEIGHTS_ONLY),
	};
}

static void note_bad_lines(struct profile *profile, uint32_t source,
			   const struct folded_survey *survey)
{
	g_autofree char *damage = g_strdup_printf(
		"line %" PRIu64 " does not end in a count, and is not read (%s such in all)",
		survey->first_bad_line, text_count(survey->bad_lines).text);

	if (survey->bad_lines)
		profile_add_damage(profile, source, damage,
				   "A line of folded stacks is its frames, a space and a number "
				   "that is not negative: main;work 12");
}

static bool folded_read(struct import_context *context, uint32_t source, struct import_input *input,
			GError **error)
{
	struct profile *profile = context->profile;
	struct bytes file = input_file_bytes(input->file);
	struct folded folded = { .first_location = profile->location_count };

	if (!folded_survey(file, &folded.survey, error))
		return false;
	folded.event = profile_add_event(profile, source, describe_event(&folded.survey));
	if (folded.event == NO_ID)
		return error_set(error, ERROR_IO, "together the files have too many events");
	progress_begin(context->progress, "reading stacks", 0);
	summary_init(&folded.summary, profile, source, folded.survey.stack_count);
	index_init(&folded.hashes, sizeof(XXH128_hash_t));
	folded.stack = g_array_new(false, false, sizeof(uint32_t));
	folded.thread = summary_thread(&folded.summary, NULL, NO_ID, NO_ID);
	read_lines(&folded, file, context->progress);
	g_array_unref(folded.stack);
	index_fini(&folded.hashes);
	summary_fini(&folded.summary);
	profile->sources[source].elapsed_ns = folded.survey.elapsed_ns;
	note_bad_lines(profile, source, &folded.survey);
	return true;
}

const struct importer folded_importer = { "folded stacks", folded_recognise, folded_read };
