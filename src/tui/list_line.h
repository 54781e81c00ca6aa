/* The columns of a list pane. One description gives its heading and the cells of its rows. */
#pragma once

#include "tui/terminal/canvas.h"

enum {
	MAX_LIST_COLUMNS = 44,
	REST_OF_LINE = -1, /* as a width: what the other columns leave */
};

enum column_order {
	UNSORTED,
	SORTED_RISING,
	SORTED_FALLING,
};

struct list_column {
	const char *title; /* may be NULL */
	int width;         /* 0 leaves the column out, with its gap */
	int gap;           /* before it */
	bool is_text;      /* aligned left; numbers are aligned right */
	enum column_order order;
	enum style title_style; /* STYLE_NORMAL for the usual one */
	const char *remark;     /* a warning after the title; may be NULL */
};

static inline struct list_column number_column(const char *title, int width)
{
	return (struct list_column){ .title = title, .width = width };
}

static inline struct list_column text_column(const char *title, int width, int gap)
{
	return (struct list_column){ .title = title, .width = width, .gap = gap, .is_text = true };
}

struct list_line {
	struct list_column columns[MAX_LIST_COLUMNS];
	struct brush cells[MAX_LIST_COLUMNS];
};

/* Divides what is left of the brush's line, once the columns are filled in. */
void list_line_divide(struct list_line *line, struct brush brush);
void list_line_draw_heading(struct list_line *line);

/* Text that is too long is clipped. */
void list_line_text(struct list_line *line, size_t column, enum style style, const char *text);

/* In the style of its size. */
void list_line_share(struct list_line *line, size_t column, double share);
void list_line_bar(struct list_line *line, size_t column, enum style style, double fraction);
