#include "import/script/blocks.h"

#include "import/script/frame.h"

void blocks_init(struct blocks *blocks, struct bytes text, bool with_tid)
{
	*blocks = (struct blocks){ .lines = lines_of(text),
				   .with_tid = with_tid,
				   .frames = g_array_new(false, false, sizeof(struct substring)) };
}

void blocks_fini(struct blocks *blocks)
{
	g_array_unref(blocks->frames);
}

static bool is_heading(const struct blocks *blocks, struct substring line)
{
	struct heading heading;

	return heading_parse(line, blocks->with_tid, &heading);
}

/* A stack ends at a blank line. Its other indented lines are those of -F +srcline and the like. */
static void read_stack(struct blocks *blocks)
{
	struct substring line;

	for (struct lines next = blocks->lines; lines_next(&next, &line); blocks->lines = next) {
		struct substring text = substring_trim(line);

		if (text.start == text.end || (*line.start != '\t' && is_heading(blocks, line)))
			return;
		if (frame_begins(text))
			g_array_append_val(blocks->frames, text);
		else if (text.start == line.start)
			return;
	}
}

static bool stack_follows(struct lines lines)
{
	struct substring line;

	return lines_next(&lines, &line) && frame_is_indented(line);
}

static void read_comment(struct blocks *blocks, struct substring text)
{
	static const char host[] = "# hostname :";

	if (substring_has_prefix(text, host))
		blocks->host =
			substring_trim((struct substring){ text.start + strlen(host), text.end });
}

/* Those of --show-task-events and the like. */
static bool read_other_record(struct blocks *blocks, struct substring text)
{
	static const char lost[] = "PERF_RECORD_LOST lost ";
	uint64_t count;

	if (substring_has_prefix(text, lost) &&
	    substring_to_number((struct substring){ text.start + strlen(lost), text.end }, &count))
		blocks->lost += MIN(count, UINT32_MAX);
	return substring_has_prefix(text, "PERF_RECORD_");
}

/* False for a line that begins no sample. */
static bool read_heading(struct blocks *blocks, struct substring line, struct lines before,
			 struct heading *heading)
{
	struct substring text = substring_trim(line);

	if (text.start == text.end || read_other_record(blocks, text))
		return false;
	if (frame_is_indented(line)) { /* -F ip,sym leaves the heading empty */
		blocks->lines = before;
		*heading = heading_parse_bare((struct substring){ line.start, line.start }, false);
		return true;
	}

	bool is_comment =
		*text.start == '#' && (substring_length(text) == 1 || text.start[1] == ' ');
	bool is_parsed = heading_parse(line, blocks->with_tid, heading);

	/* A thread's name can begin like one. */
	if (is_comment && !(is_parsed && heading->has_tid && heading->time_ns)) {
		read_comment(blocks, text);
		return false;
	}
	if (is_parsed)
		return !read_other_record(blocks, substring_trim(heading->rest));
	if (stack_follows(blocks->lines)) {
		*heading = heading_parse_bare(line, blocks->with_tid);
		return true;
	}
	if (blocks->stray_lines++ == 0)
		blocks->first_stray_line = blocks->lines.number;
	return false;
}

bool blocks_next(struct blocks *blocks, struct heading *heading)
{
	struct substring line, sampled;

	g_array_set_size(blocks->frames, 0);
	for (struct lines before = blocks->lines; lines_next(&blocks->lines, &line);
	     before = blocks->lines) {
		if (!read_heading(blocks, line, before, heading))
			continue;
		read_stack(blocks);
		blocks->has_stack = blocks->frames->len;
		if (!blocks->has_stack && frame_find(heading->rest, &sampled))
			g_array_append_val(blocks->frames, sampled);
		return true;
	}
	return false;
}
