/*
 * Jumps as lines in a gutter. Short ones get the inner lanes, and those to one target share a lane.
 * A jump that is too long or finds no lane gets only a mark at each end.
 */
#include "analysis/annotation/state.h"

enum {
	MAX_LANES = 6,
	MAX_SPAN = 250,
};

/* The sides of a cell that a stroke touches. */
enum {
	UP = 1,
	DOWN = 2,
	LEFT = 4,
	RIGHT = 8,
};

struct gutter {
	uint32_t targets[MAX_LANES]; /* the line that each lane leads to, plus one; 0 if free */
	uint8_t strokes[MAX_LANES];
	bool is_target, is_drawn;
};

struct jump {
	uint32_t from, to;
	uint32_t top, bottom;
};

static int compare_spans(const void *a, const void *b)
{
	const struct jump *first = a, *second = b;

	return COMPARE(first->bottom - first->top, second->bottom - second->top);
}

static bool lane_fits(const struct gutter *gutters, unsigned lane, const struct jump *jump)
{
	for (uint32_t line = jump->top; line <= jump->bottom; line++)
		if (gutters[line].targets[lane] && gutters[line].targets[lane] != jump->to + 1)
			return false;
	return true;
}

static void connect(struct gutter *gutter, unsigned lane)
{
	gutter->strokes[lane] |= RIGHT;
	for (unsigned inner = 0; inner < lane; inner++)
		gutter->strokes[inner] |= LEFT | RIGHT;
}

/* Returns how many lanes the jump makes necessary. */
static unsigned draw_jump(struct gutter *gutters, const struct jump *jump)
{
	unsigned lane = 0;

	gutters[jump->to].is_target = true;
	if (jump->bottom - jump->top > MAX_SPAN)
		return 0;
	while (lane < MAX_LANES && !lane_fits(gutters, lane, jump))
		lane++;
	if (lane == MAX_LANES)
		return 0;
	for (uint32_t line = jump->top; line <= jump->bottom; line++) {
		gutters[line].targets[lane] = jump->to + 1;
		gutters[line].strokes[lane] |=
			(line > jump->top ? UP : 0) | (line < jump->bottom ? DOWN : 0);
	}
	connect(&gutters[jump->from], lane);
	connect(&gutters[jump->to], lane);
	gutters[jump->from].is_drawn = true;
	return lane + 1;
}

static const char *stroke_text(unsigned strokes)
{
	static const char *const texts[16] = {
		[0] = " ",
		[UP | DOWN] = "│",
		[UP | RIGHT] = "└",
		[DOWN | RIGHT] = "┌",
		[UP | DOWN | RIGHT] = "├",
		[UP | LEFT | RIGHT] = "┴",
		[DOWN | LEFT | RIGHT] = "┬",
		[UP | DOWN | LEFT | RIGHT] = "┼",
	};

	return texts[strokes] ? texts[strokes] : "─";
}

static const char *tip_text(const struct gutter *gutter, uint32_t line, uint32_t jump)
{
	if (jump != NO_ID && !gutter->is_drawn)
		return jump < line ? "↑" : "↓";
	if (gutter->is_target)
		return "→";
	return gutter->is_drawn ? "─" : " ";
}

unsigned arrows_draw(struct annotated_line *lines, uint32_t count, GStringChunk *strings)
{
	g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(struct jump));
	unsigned lanes = 0;

	for (uint32_t from = 0; from < count; from++) {
		uint32_t to = lines[from].jump;
		struct jump jump = { from, to, MIN(from, to), MAX(from, to) };

		if (to != NO_ID)
			g_array_append_val(jumps, jump);
	}
	if (jumps->len == 0)
		return 0;

	g_autofree struct gutter *gutters = g_new0(struct gutter, count);
	g_autoptr(GString) text = g_string_new(NULL);

	g_array_sort(jumps, compare_spans);
	for (unsigned i = 0; i < jumps->len; i++) {
		unsigned needed = draw_jump(gutters, &g_array_index(jumps, struct jump, i));

		lanes = MAX(lanes, needed);
	}
	for (uint32_t line = 0; line < count; line++) {
		g_string_truncate(text, 0);
		for (unsigned lane = lanes; lane-- > 0;)
			g_string_append(text, stroke_text(gutters[line].strokes[lane]));
		g_string_append(text, tip_text(&gutters[line], line, lines[line].jump));
		lines[line].arrows = g_string_chunk_insert_const(strings, text->str);
	}
	return lanes + 1;
}
