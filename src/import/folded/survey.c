#include "import/folded/survey.h"

#include "base/index.h"
#include "base/text.h"
#include "import/weights.h"

#include <inttypes.h>

enum {
	MAX_LINES = 100000000,
	TELLING_LINES = 8,
	TELLING_BYTES = 4096,
};

/* What Austin says in comments, before and after its samples. */
struct austin_notes {
	bool are_present;
	bool mode_is_time, mode_is_memory, mode_is_full;
	uint64_t duration_us;
};

/* Whether every stack so far could be a line of difffolded, which has two numbers and no twin. */
struct difference_test {
	bool may_be_one;
	struct index stacks; /* their hashes */
};

static bool contains(struct substring text, const char *part)
{
	return memmem(text.start, substring_length(text), part, strlen(part));
}

/* A tracepoint's line in the text of perf script can end in a number, and have a semicolon. */
static bool has_timestamp(struct substring text)
{
	g_autofree char *start = g_strndup(text.start, MIN(substring_length(text), TELLING_BYTES));

	return contains(text, ": ") &&
	       g_regex_match_simple("^[^;]* \\d+\\.\\d{6,9}: ", start, G_REGEX_RAW, 0);
}

/* Tools print a title or a warning first, but one of the first lines must be a stack. */
bool folded_recognise(struct bytes start)
{
	struct lines lines = lines_of(start);
	bool only_stacks = true, found = false;
	struct folded_line line;

	if (!start.size || memchr(start.data, 0, MIN(start.size, TELLING_BYTES)))
		return false;
	for (int seen = 0; seen < TELLING_LINES && folded_next_line(&lines, &line);) {
		if (substring_has_prefix(line.text, "# austin:"))
			return true;
		if (line.kind == FOLDED_COMMENT)
			continue;
		if (has_timestamp(line.text))
			return false;
		if (line.kind == FOLDED_STACK && contains(line.text, ";"))
			return true;
		only_stacks &= line.kind == FOLDED_STACK && !contains(line.text, ": ");
		found |= substring_length(line.text) > 0;
		seen++;
	}
	return found && only_stacks;
}

static void read_comment(struct austin_notes *notes, struct substring text)
{
	struct folded_number number;

	notes->mode_is_time |= substring_has_prefix(text, "# mode: wall") ||
			       substring_has_prefix(text, "# mode: cpu");
	notes->mode_is_memory |= substring_has_prefix(text, "# mode: memory");
	notes->mode_is_full |= substring_has_prefix(text, "# mode: full");
	notes->are_present |= substring_has_prefix(text, "# austin:") ||
			      substring_has_prefix(text, "# interval:") || notes->mode_is_time;
	if (substring_has_prefix(text, "# duration:") && folded_take_number(&text, &number))
		notes->duration_us = number.whole;
}

/* So "worker 1 10" and "worker 2 20" are two names that end in a number. */
static void test_difference(struct difference_test *test, struct substring frames)
{
	struct folded_number number;
	uint32_t known = test->stacks.count;

	test->may_be_one = folded_take_number(&frames, &number) && substring_length(frames);
	if (test->may_be_one) {
		uint64_t hash = XXH3_64bits(frames.start, substring_length(frames));

		test->may_be_one = index_intern(&test->stacks, &hash, sizeof hash) == known;
	}
}

static void difference_test_fini(struct difference_test *test)
{
	index_fini(&test->stacks);
}

static bool check_survey(const struct folded_survey *survey, const struct austin_notes *notes,
			 const struct weights *weights, GError **error)
{
	if (survey->stack_count > MAX_LINES)
		return error_set(error, ERROR_IO, "has more than %s stacks",
				 text_count(MAX_LINES).text);
	if (survey->has_fractions && weights->total >= UINT64_MAX / MILLION - MAX_LINES)
		return error_set(error, ERROR_IO,
				 "in millionths, its numbers add up to more than 2^64");
	if (notes->are_present && notes->mode_is_full)
		return error_set(error, ERROR_IO,
				 "each line has several metrics; run Austin without --full");
	return true;
}

bool folded_survey(struct bytes file, struct folded_survey *survey, GError **error)
{
	struct lines lines = lines_of(file);
	SCOPED(difference_test) difference = { .may_be_one = true };
	struct austin_notes notes = { 0 };
	struct weights weights = { 0 };

	*survey = (struct folded_survey){ 0 };
	index_init(&difference.stacks, sizeof(uint64_t));
	for (struct folded_line line; folded_next_line(&lines, &line);) {
		if (line.kind == FOLDED_COMMENT)
			read_comment(&notes, line.text);
		if (line.kind == FOLDED_OTHER && survey->bad_lines++ == 0)
			survey->first_bad_line = lines.number;
		if (line.kind != FOLDED_STACK)
			continue;
		if (!weights_add(&weights, line.number.whole))
			return error_set(error, ERROR_IO,
					 "line %" PRIu64 ": the counts add up to more than 2^64",
					 lines.number);
		survey->stack_count++;
		survey->has_fractions |= line.number.millionths > 0;
		if (difference.may_be_one)
			test_difference(&difference, line.text);
	}
	if (difference.may_be_one && survey->stack_count > 1)
		return error_set(error, ERROR_IO,
				 "each line has two counts, as difffolded writes them; give the "
				 "two original files to perfdive diff");
	survey->line_is_a_sample = notes.mode_is_time;
	survey->period =
		survey->has_fractions || notes.mode_is_memory ? 0 : weights_period(&weights);
	if (notes.are_present && notes.duration_us < UINT64_MAX / 1000)
		survey->elapsed_ns = notes.duration_us * 1000;
	return check_survey(survey, &notes, &weights, error);
}
