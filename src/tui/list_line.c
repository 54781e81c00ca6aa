#include "tui/list_line.h"

#include "tui/widgets.h"

void list_line_divide(struct list_line *line, struct brush brush)
{
	int rest = brush_room(&brush);

	for (const struct list_column *column = line->columns;
	     column < line->columns + MAX_LIST_COLUMNS; column++)
		rest -= column->width ? column->gap + MAX(column->width, 0) : 0;
	for (size_t i = 0; i < MAX_LIST_COLUMNS; i++) {
		struct list_column *column = &line->columns[i];

		brush.x += column->width ? column->gap : 0;
		column->width = column->width == REST_OF_LINE ? MAX(rest, 0) : column->width;
		line->cells[i] = brush_take(&brush, column->width);
	}
}

void list_line_text(struct list_line *line, size_t column, enum style style, const char *text)
{
	if (line->columns[column].is_text)
		brush_clipped(&line->cells[column], style, text);
	else
		brush_right(&line->cells[column], style, text, line->columns[column].width);
}

void list_line_draw_heading(struct list_line *line)
{
	static const char *const arrows[] = {
		[UNSORTED] = "", [SORTED_RISING] = "▲", [SORTED_FALLING] = "▼"
	};

	for (size_t i = 0; i < MAX_LIST_COLUMNS; i++) {
		const struct list_column *column = &line->columns[i];
		g_autofree char *title =
			column->title ? g_strconcat(column->title, arrows[column->order], NULL)
				      : NULL;

		if (title)
			list_line_text(line, i,
				       column->title_style ? column->title_style
				       : column->order     ? STYLE_ACCENT
							   : STYLE_STRONG,
				       title);
		if (column->remark)
			brush_clipped(&line->cells[i], STYLE_WARM, column->remark);
	}
}

void list_line_share(struct list_line *line, size_t column, double share)
{
	list_line_text(line, column, share > 0 ? style_of_share(share) : STYLE_DIM,
		       text_printf("%.1f%%", share * 100).text);
}

void list_line_bar(struct list_line *line, size_t column, enum style style, double fraction)
{
	draw_bar(&line->cells[column], style, fraction, line->columns[column].width);
}
