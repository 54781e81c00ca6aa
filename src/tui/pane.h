/*
 * A pane is a list of rows derived from the session. Its ops say what the rows are; moving,
 * scrolling and searching are written once, here. Rows are made when first needed and dropped
 * whenever the session changes, so a pane that is not on the screen costs nothing.
 *
 * Each kind of pane is a struct that begins with a struct pane.
 */
#pragma once

#include "tui/keymap.h"
#include "tui/list_line.h"
#include "tui/session/session.h"
#include "tui/terminal/canvas.h"
#include "tui/terminal/input.h"

struct app;
struct pane;

/* What a row is about; any part may be missing. */
struct row_subject {
	const struct function *function;
	bool all_of_function; /* not just its share in one thread, say */
	bool all_of_view;     /* narrowing to it would change nothing */
	bool incidental;      /* passing over the row does not mark the function */
	const char *object;   /* its name */
	const struct task *task;
	bool whole_process;
	const char *source_path; /* on this machine */
	uint32_t source_line;
};

/* An action for the footer, with the word for what it does here. A list ends with a NULL word. */
struct hint {
	enum action action;
	const char *word;
};

struct find_request {
	bool backward;
	bool skip_cursor;
	bool incremental; /* the user is still typing, so a long search gives up */
};

/* Only `hints`, `rebuild`, and either `draw_row` or `draw`, are required. */
struct pane_ops {
	enum key_group keys;
	const struct hint *hints;
	bool depends_on_width; /* rebuild the rows when the width changes */
	bool scans_samples;    /* slow: in a large selection it may be painted later */

	/* For hints that depend on the event, and for a follower that only some events have. */
	const struct hint *(*hints_now)(const struct pane *pane);
	bool (*is_wanted)(const struct pane *pane);

	/* Makes the rows, sets the title, and puts the cursor back on what it was on. */
	void (*rebuild)(struct pane *pane);
	void (*release)(struct pane *pane);
	void (*fini)(struct pane *pane);

	/* For a list with a heading. `columns` is zeroed, and `line` is where they will be drawn.
	 */
	void (*describe_columns)(struct pane *pane, const struct brush *line,
				 struct list_column *columns);
	void (*draw_row)(struct pane *pane, size_t row, struct brush *brush);

	/* For a pane that is not a list: draw its body, and the rest of its title line. */
	void (*draw)(struct pane *pane, struct canvas *canvas, struct rect area);
	void (*draw_title)(struct pane *pane, struct brush *brush);
	int (*full_height)(struct pane *pane);

	/* The text that a search looks at, or a search of its own. */
	void (*append_label)(struct pane *pane, size_t row, GString *out);
	bool (*find)(struct pane *pane, struct find_request search);

	/* These are about the cursor's row, and are not called without one. */
	struct row_subject (*subject)(struct pane *pane);
	void (*narrow)(struct pane *pane, struct selection *selection);
	GArray *(*sample_rows)(struct pane *pane); /* where `narrow` would not give them */
	void (*draw_status)(struct pane *pane, struct brush *brush);

	/* These are called first. They return false to get the default behaviour. */
	bool (*act)(struct pane *pane, enum action action);
	bool (*point)(struct pane *pane, struct input mouse); /* relative to the area */
};

struct pane {
	const struct pane_ops *ops;
	struct app *app;
	struct session *session;

	/* The rows of a follower describe its leader's current row. */
	struct pane *leader, *followers[3];

	bool built;
	bool stopped; /* the user cancelled the building, so the rows may be wrong */

	char *title;
	char *empty_text; /* shown when there are no rows */
	size_t row_count, cursor, top;
	int shift;        /* cells scrolled off to the left */
	struct rect area; /* below the title; empty while hidden */
};

/* `size` is that of the struct which begins with the pane. `leader` may be NULL. */
void *pane_new(size_t size, const struct pane_ops *ops, struct app *app, struct pane *leader);
void pane_free(struct pane *pane);

static inline bool pane_is_wanted(const struct pane *pane)
{
	return !pane->ops->is_wanted || pane->ops->is_wanted(pane);
}

static inline const struct hint *pane_hints(const struct pane *pane)
{
	return pane->session->view && pane->ops->hints_now ? pane->ops->hints_now(pane)
							   : pane->ops->hints;
}

void pane_build(struct pane *pane);
void pane_release(struct pane *pane);
void pane_place(struct pane *pane, struct rect area);

void pane_set_title(struct pane *pane, const char *format, ...) G_GNUC_PRINTF(2, 3);
void pane_set_empty_text(struct pane *pane, const char *text);

/* Moves the cursor for the user. The followers and the marked function are updated too. */
void pane_move_to(struct pane *pane, size_t row);

/* Scrolls so that the cursor is among `lines` rows from the top. */
void pane_scroll_to_cursor(struct pane *pane, int lines);

struct row_subject pane_subject(struct pane *pane);

/* The samples behind the cursor's row, as a new view or as rows; NULL if it stands for none. */
struct view *pane_narrowed_view(struct pane *pane);
GArray *pane_sample_rows(struct pane *pane); /* also NULL if it was stopped */

/* `x` counts from the pane's left edge. MAX_LIST_COLUMNS beyond the last one. */
size_t pane_column_at(struct pane *pane, int x);

bool pane_act(struct pane *pane, enum action action);
void pane_point(struct pane *pane, struct input mouse);

/* Moves to the next match of the app's pattern, by the pane's own search or by its labels. */
bool pane_find(struct pane *pane, struct find_request search);
bool pane_find_label(struct pane *pane, struct find_request search);

/* Divides the brush's line into the pane's columns. */
struct list_line pane_line(struct pane *pane, const struct brush *brush);
void pane_draw_heading(struct pane *pane, const struct brush *brush);
void pane_draw(struct pane *pane, struct canvas *canvas);
