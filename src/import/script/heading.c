#include "import/script/heading.h"

#include "base/memory.h"

enum {
	PERIOD_WIDTH = 11,    /* with the space before it; an ID takes at most 8 */
	LONGEST_PREFIX = 200, /* of a line, up to the end of its event */
	NANOSECOND_DIGITS = 9,
};

static struct substring take_first(struct substring *text)
{
	struct substring word = { text->start, text->start };

	while (word.start < text->end && g_ascii_isspace(*word.start))
		word.start++;
	for (word.end = word.start; word.end < text->end && !g_ascii_isspace(*word.end);)
		word.end++;
	text->start = word.end;
	return word;
}

/* `*before` gets the text up to the end of the word before it. */
static struct substring last_word(struct substring text, struct substring *before)
{
	struct substring word = { text.end, text.end };

	while (word.end > text.start && g_ascii_isspace(word.end[-1]))
		word.end--;
	for (word.start = word.end; word.start > text.start && !g_ascii_isspace(word.start[-1]);)
		word.start--;
	*before = (struct substring){ text.start, word.start };
	while (before->end > text.start && g_ascii_isspace(before->end[-1]))
		before->end--;
	return word;
}

/* The word ends in a colon. */
static bool parse_time(struct substring word, uint64_t *time_ns)
{
	const char *point = memchr(word.start, '.', substring_length(word));
	uint64_t seconds, fraction;

	if (!point || word.end - point - 2 > NANOSECOND_DIGITS ||
	    !substring_to_number((struct substring){ word.start, point }, &seconds) ||
	    !substring_to_number((struct substring){ point + 1, word.end - 1 }, &fraction))
		return false;
	for (ptrdiff_t digits = word.end - point - 2; digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;

	/* --reltime starts at 0, which here means none. The sums of --off-cpu have made-up times.
	 */
	*time_ns = seconds < INT64_MAX / 1000000000 ? MAX(seconds * 1000000000 + fraction, 1) : 0;
	return true;
}

/* A task that was gone has -1. */
static bool parse_id(struct substring word, uint32_t *id)
{
	uint64_t number = NO_ID;
	bool is_id = (substring_length(word) == 2 && substring_has_prefix(word, "-1")) ||
		     (substring_to_number(word, &number) && number <= UINT32_MAX);

	if (is_id)
		*id = (uint32_t)number;
	return is_id;
}

static bool parse_ids(struct substring word, struct heading *heading)
{
	const char *slash = memchr(word.start, '/', substring_length(word));
	uint32_t pid = NO_ID;

	heading->has_tid = (!slash || parse_id((struct substring){ word.start, slash }, &pid)) &&
			   parse_id((struct substring){ slash ? slash + 1 : word.start, word.end },
				    &heading->tid);
	heading->pid = heading->has_tid ? pid : NO_ID;
	return heading->has_tid;
}

static bool parse_cpu(struct substring word, uint32_t *cpu)
{
	if (substring_length(word) < 3 || *word.start != '[' || word.end[-1] != ']')
		return false;
	word = (struct substring){ word.start + 1, word.end - 1 };
	return substring_has_prefix(word, "-0") || parse_id(word, cpu);
}

static bool consists_of(struct substring word, const char *letters)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!*at || !strchr(letters, *at))
			return false;
	return word.start < word.end;
}

/* The fields misc and tod, which are not kept: "U", and "2027-01-02 14:19:54.123456". */
static bool is_skipped_field(struct substring word)
{
	return (substring_length(word) <= 4 && consists_of(word, "KUHGgMESpo")) ||
	       (substring_length(word) >= 10 && consists_of(word, "0123456789-:.") &&
		!consists_of(word, "0123456789"));
}

/* The fields up to the time. */
static void parse_task(struct substring text, bool with_tid, struct heading *heading)
{
	struct substring rest = text, before, word = last_word(rest, &before);

	for (int i = 0; i < 3 && is_skipped_field(word); i++)
		word = last_word(rest = before, &before);

	bool has_cpu = parse_cpu(word, &heading->cpu);

	if (has_cpu)
		word = last_word(rest = before, &before);
	if (with_tid && parse_ids(word, heading))
		rest = before;
	else if (!has_cpu)
		rest = text;
	heading->comm = substring_trim(rest);
}

/* Without a time between them, only its width tells a period from an ID. */
static void parse_untimed(struct substring text, bool with_tid, struct heading *heading)
{
	struct substring before, word = last_word(text, &before);

	heading->has_period = word.end - before.end >= PERIOD_WIDTH - (before.end == text.start) &&
			      substring_to_number(word, &heading->period) &&
			      before.end > text.start;
	parse_task(heading->has_period ? before : text, with_tid, heading);
}

static bool is_event(struct substring word)
{
	return substring_length(word) > 1 && word.end[-1] == ':' &&
	       !substring_has_prefix(word, "PERF_RECORD_");
}

/* The fields after the time. Without an event, what seems a period may be an address. */
static void parse_event(struct substring text, struct heading *heading)
{
	struct substring rest = text, word = take_first(&rest);

	heading->has_period = substring_to_number(word, &heading->period);
	if (heading->has_period) {
		struct substring after = rest, next = take_first(&after);

		if (is_event(next)) {
			word = next;
			rest = after;
		} else {
			heading->has_period = word.end - text.start == PERIOD_WIDTH;
		}
	}
	if (is_event(word))
		heading->event = (struct substring){ word.start, word.end - 1 };
	heading->rest = is_event(word) || heading->has_period ? rest : text;
}

static struct heading empty_heading(struct substring line)
{
	struct substring none = { line.end, line.end };

	return (struct heading){
		.comm = none, .event = none, .rest = none, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID
	};
}

/* Without a time, the event is the first word with a colon that follows an ID. */
static bool parse_by_event(struct substring line, struct substring start, struct heading *heading)
{
	while (start.start < start.end) {
		struct substring word = take_first(&start);

		if (!is_event(word))
			continue;
		*heading = empty_heading(line);
		parse_untimed((struct substring){ line.start, word.start }, true, heading);
		heading->event = (struct substring){ word.start, word.end - 1 };
		heading->rest = (struct substring){ word.end, line.end };
		if (heading->has_tid)
			return true;
	}
	return false;
}

bool heading_parse(struct substring line, bool with_tid, struct heading *heading)
{
	struct substring start = { line.start,
				   line.start + MIN(substring_length(line), LONGEST_PREFIX) };

	*heading = empty_heading(line);
	for (struct substring rest = start; rest.start < rest.end;) {
		struct substring word = take_first(&rest);

		if (!substring_has_suffix(word, ":") || !parse_time(word, &heading->time_ns))
			continue;
		parse_task((struct substring){ line.start, word.start }, with_tid, heading);
		parse_event((struct substring){ word.end, line.end }, heading);
		return true;
	}
	return parse_by_event(line, start, heading);
}

struct heading heading_parse_bare(struct substring line, bool with_tid)
{
	struct heading heading = empty_heading(line);
	struct substring before, word = last_word(line, &before);

	if (is_event(word)) {
		heading.event = (struct substring){ word.start, word.end - 1 };
		line = before;
	}
	parse_untimed(line, with_tid, &heading);
	return heading;
}
