/* One function's source and instructions, with the cost of each line. */
#include "analysis/line_changes.h"
#include "base/shorten.h"
#include "tui/commands/comparing.h"
#include "tui/panes/panes.h"
#include "tui/widgets.h"

#include <inttypes.h>

enum {
	LINE_NUMBER_CELLS = 6,
	LEAST_TITLE_CELLS = 20,
};

struct annotation_pane {
	struct pane pane;
	struct function_mark function;
	enum annotation_layout layout;
	struct annotation *annotation;
	struct line_changes *changes; /* NULL unless comparing */
	const struct listing *listing;
	int address_cells;
	GString *heading;

	uint32_t host;        /* the inlining function that the user opened */
	bool visited;         /* the cursor was placed once, and stays on a rebuild */
	GArray *jump_origins; /* size_t: the rows that jumps were followed from */
};

/* The notes come first, as rows of their own. */
static size_t note_count(const struct annotation_pane *self)
{
	return self->annotation->notes->len;
}

static const struct annotated_line *line_at(const struct annotation_pane *self, size_t row)
{
	return row < note_count(self) ? NULL : &self->listing->lines[row - note_count(self)];
}

static uint32_t cursor_line(const struct annotation_pane *self)
{
	return line_at(self, self->pane.cursor) ? (uint32_t)(self->pane.cursor - note_count(self))
						: NO_ID;
}

static void go_to_line(struct annotation_pane *self, uint32_t line)
{
	if (line != NO_ID)
		self->pane.cursor = note_count(self) + line;
}

static void take_listing(struct annotation_pane *self)
{
	struct pane *pane = &self->pane;
	const struct annotation *annotation = self->annotation;
	struct cost whole = app_whole(pane->app, pane->session->view);
	uint64_t highest = 0;

	if (annotation_is_of_script(annotation))
		self->layout = LAYOUT_SOURCE;
	self->listing = annotation_listing(self->annotation, self->layout);
	for (uint32_t i = 0; i < self->listing->count; i++)
		highest = MAX(highest, self->listing->lines[i].address);
	self->address_cells = (int)(g_bit_storage(highest) + 3) / 4;
	pane->row_count = note_count(self) + self->listing->count;
	g_array_set_size(self->jump_origins, 0);

	g_autofree char *summary =
		self->changes
			? change_describe(pane->session->comparison, self->changes->function)
			: g_strdup_printf("self %.1f%%, total %.1f%%",
					  100 * cost_share(annotation->row_self, whole),
					  100 * cost_share(annotation_total(annotation), whole));
	g_autofree char *label = function_label(&annotation->function);
	g_autofree char *name = shorten_name(
		label, MAX(pane->area.width - cells_of(summary) - 22, LEAST_TITLE_CELLS));

	pane_set_title(pane, "%s: %s", name, summary);
}

static void rebuild(struct pane *pane)
{
	struct annotation_pane *self = (struct annotation_pane *)pane;
	const struct function *known = mark_find(&self->function, pane->session->profile);

	progress_begin(&pane->app->progress, "reading code and source lines", 0);
	self->annotation =
		annotation_new(pane->session->view, known ? known : &self->function.function,
			       pane->app->source_dirs);
	annotation_open_host(self->annotation, self->host);
	if (pane->session->comparison)
		self->changes = line_changes_new(pane->session->comparison, self->annotation,
						 pane->app->source_dirs);
	take_listing(self);
	if (!self->visited)
		go_to_line(self, listing_next_hottest(self->listing, NO_ID, false));
	self->visited = true;
}

static void release(struct pane *pane)
{
	g_clear_pointer(&((struct annotation_pane *)pane)->changes, line_changes_free);
	g_clear_pointer(&((struct annotation_pane *)pane)->annotation, annotation_free);
}

static void fini(struct pane *pane)
{
	struct annotation_pane *self = (struct annotation_pane *)pane;

	mark_set(&self->function, NULL);
	g_array_unref(self->jump_origins);
	g_string_free(self->heading, true);
}

enum {
	CHANGE_COLUMN,
	HERE_COLUMN,
	CALLS_COLUMN,
	LISTING_COLUMN,
};

static void describe_columns(struct pane *pane, const struct brush *line G_GNUC_UNUSED,
			     struct list_column *columns)
{
	struct annotation_pane *self = (struct annotation_pane *)pane;
	const struct annotation *annotation = self->annotation;
	g_autofree char *host = annotation->inlined_into && self->layout != LAYOUT_SOURCE
					? function_label(annotation->inlined_into)
					: NULL;

	g_string_printf(self->heading, "%s  %s%s%s",
			!(annotation->has_source || annotation_is_of_script(annotation)) ||
					self->layout == LAYOUT_INSTRUCTIONS
				? "Instructions"
			: self->layout == LAYOUT_SOURCE ? "Source"
							: "Source and instructions",
			host ? "of " : "", host ? host : "", host ? "  " : "");
	columns[CHANGE_COLUMN] = number_column("Change", self->changes ? CHANGE_CELLS : 0);
	columns[HERE_COLUMN] = number_column("Here", SHARE_CELLS);
	columns[CALLS_COLUMN] = number_column("Calls", SHARE_CELLS);
	columns[LISTING_COLUMN] = text_column(self->heading->str, REST_OF_LINE, 2);
	if (note_count(self) && pane->top > 0)
		columns[LISTING_COLUMN].remark = annotation->notes->pdata[0];
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	const struct annotation_pane *self = (struct annotation_pane *)pane;
	const struct annotated_line *line = line_at(self, row),
				    *current = line_at(self, pane->cursor);

	if (!line) {
		brush_clipped(brush, STYLE_WARM, self->annotation->notes->pdata[row]);
		return;
	}

	struct cost whole = pane->app->shares_of_file ? pane->session->view->whole
						      : annotation_total(self->annotation);
	bool is_target = current && current->jump == row - note_count(self);
	bool interleaved = self->layout == LAYOUT_INTERLEAVED;
	enum style gutter = line->in_hot_loop ? STYLE_HOT : STYLE_BAR;
	struct list_line columns = pane_line(pane, brush);

	if (self->changes && line_change(self->changes, line))
		draw_change(&columns.cells[CHANGE_COLUMN], *line_change(self->changes, line));
	if (line->self.samples)
		list_line_share(&columns, HERE_COLUMN, cost_share(line->self, whole));
	if (line->calls.samples)
		list_line_share(&columns, CALLS_COLUMN, cost_share(line->calls, whole));
	*brush = columns.cells[LISTING_COLUMN];
	if (line->kind == LINE_INSTRUCTION) {
		brush_printf(brush, is_target ? STYLE_MATCH : STYLE_DIM, "%*" PRIx64,
			     self->address_cells, line->address);
		brush_printf(brush, gutter, " %s ", line->arrows);
	} else if (line->kind == LINE_SOURCE && *line->arrows) {
		brush_printf(brush, STYLE_DIM, "%*" PRIu32, self->address_cells, line->source.line);
		brush_printf(brush, gutter, " %s ", line->arrows);
	} else if (line->kind == LINE_SOURCE) {
		brush_printf(brush, line->in_hot_loop ? STYLE_HOT : STYLE_DIM, "%*" PRIu32 "  ",
			     LINE_NUMBER_CELLS, line->source.line);
	}
	draw_findable(brush, pane->app,
		      line->kind == LINE_HEADING                 ? STYLE_ACCENT
		      : line->is_foreign                         ? STYLE_DIM
		      : line->kind == LINE_SOURCE && interleaved ? STYLE_KERNEL
								 : STYLE_NORMAL,
		      line->text);
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct annotated_line *line = line_at((struct annotation_pane *)pane, row);

	if (line)
		g_string_append_printf(out, "%" PRIx64 "\n%s", line->address, line->text);
}

static struct row_subject subject(struct pane *pane)
{
	struct annotation_pane *self = (struct annotation_pane *)pane;
	const struct annotated_line *line = line_at(self, pane->cursor);

	return (struct row_subject){
		.function = mark_find(&self->function, pane->session->profile),
		.source_path = line && line->source.file
				       ? annotation_source_path(self->annotation, line->source)
				       : NULL,
		.source_line = line ? line->source.line : 0,
	};
}

static void narrow(struct pane *pane, struct selection *selection)
{
	view_select_function(pane->session->view, NULL,
			     subject(pane).function
				     ? subject(pane).function
				     : &((struct annotation_pane *)pane)->function.function,
			     FILTER_FOCUS, selection);
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct annotation_pane *self = (struct annotation_pane *)pane;
	const struct annotated_line *line = line_at(self, pane->cursor);

	if (!line) {
		brush_clipped(brush, STYLE_NORMAL, self->annotation->notes->pdata[pane->cursor]);
		return;
	}
	if (self->changes && line_change(self->changes, line))
		draw_change_details(brush, pane->session->comparison,
				    *line_change(self->changes, line));
	if (line->self.samples)
		brush_printf(brush, STYLE_STRONG, "%s samples  ",
			     text_count(line->self.samples).text);
	if (line->in_hot_loop)
		brush_text(brush, STYLE_HOT, "hot loop  ");
	if (line->source.file) {
		g_autofree char *place =
			g_strdup_printf("%s:%" PRIu32 "  ", line->source.file, line->source.line);
		struct brush part = *brush;

		part.right -= line->callee ? brush_room(brush) / 2 : 0;
		draw_path(&part, STYLE_NORMAL, place);
		brush->x = part.x;
	}
	if (line->callee) {
		brush_text(brush, STYLE_DIM, "calls ");
		draw_function(brush, pane->app, STYLE_NORMAL, line->callee);
	}
}

static void next_layout(struct annotation_pane *self)
{
	const struct annotated_line *before = line_at(self, self->pane.cursor);

	self->layout = (enum annotation_layout)((self->layout + 1) % LAYOUT_COUNT);
	take_listing(self);
	self->pane.cursor = 0;
	if (before)
		go_to_line(self, listing_find(self->listing, before));
}

static void open_host(struct annotation_pane *self, uint32_t host)
{
	self->host = host;
	annotation_open_host(self->annotation, host);
	take_listing(self);
	self->pane.cursor = 0;
	go_to_line(self, listing_next_hottest(self->listing, NO_ID, false));
}

/* NO_ID if the listing has no closed host. */
static uint32_t first_host_line(const struct listing *listing)
{
	for (uint32_t i = 0; i < listing->count; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has `count` lines */
		if (listing->lines[i].host != NO_ID)
			return i;
	return NO_ID;
}

static void follow(struct annotation_pane *self)
{
	const struct annotated_line *line = line_at(self, self->pane.cursor);
	struct app *app = self->pane.app;

	if (line && line->jump != NO_ID) {
		g_array_append_val(self->jump_origins, self->pane.cursor);
		go_to_line(self, line->jump);
	} else if (line && line->callee) {
		app_open(app, annotation_page_new(app, line->callee));
	} else if (line && line->host != NO_ID) {
		open_host(self, line->host);
	} else if (first_host_line(self->listing) != NO_ID) {
		g_array_append_val(self->jump_origins, self->pane.cursor);
		go_to_line(self, first_host_line(self->listing));
	} else {
		app_say(app, "There is no jump or call on this line.");
	}
}

static bool act(struct pane *pane, enum action action)
{
	struct annotation_pane *self = (struct annotation_pane *)pane;
	GArray *jump_origins = self->jump_origins;

	if (!pane->row_count)
		return false;
	if (action == ACTION_LAYOUT || action == ACTION_ANNOTATE) {
		next_layout(self);
	} else if (action == ACTION_HOTTEST || action == ACTION_HOTTER) {
		go_to_line(self, listing_next_hottest(self->listing, cursor_line(self),
						      action == ACTION_HOTTER));
	} else if (action == ACTION_DRILL) {
		follow(self);
	} else if (action == ACTION_BACK && jump_origins->len) {
		pane->cursor = g_array_index(jump_origins, size_t, jump_origins->len - 1);
		g_array_set_size(jump_origins, jump_origins->len - 1);
	} else {
		return false;
	}
	return true;
}

static const struct hint hints[] = {
	{ ACTION_HOTTEST, "next hottest" },
	{ ACTION_LAYOUT, "source/asm" },
	{ ACTION_DRILL, "follow" },
	{ ACTION_EDIT, "edit" },
	{ ACTION_FIND, "find" },
	{ ACTION_HOTTER, "hotter" },
	{ ACTION_BACK, "back" },
	{ 0 },
};

static const struct pane_ops ops = {
	.keys = GROUP_ANNOTATION,
	.hints = hints,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.append_label = append_label,
	.subject = subject,
	.narrow = narrow,
	.draw_status = draw_status,
	.act = act,
};

struct page *annotation_page_new(struct app *app, const struct function *function)
{
	struct annotation_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	mark_set(&self->function, function);
	self->heading = g_string_new(NULL);
	self->jump_origins = g_array_new(false, false, sizeof(size_t));
	return page_new(&self->pane, 0);
}
