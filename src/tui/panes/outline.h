/*
 * A call tree as rows that fold: what the Tree view and the callers and callees of a row have in
 * common. Its functions serve as the ops of a pane that begins with a struct outline.
 */
#pragma once

#include "tui/panes/tree_places.h"

struct outline {
	struct pane pane;
	struct tree *tree; /* may be NULL */
	struct folds folds;
	GPtrArray *rows;        /* const struct tree_node */
	const char *root_label; /* of a first row for the cost that ends at the root; may be NULL */
};

void *outline_new(size_t size, const struct pane_ops *ops, struct app *app, struct pane *leader);

static inline const struct tree_node *outline_node(const struct outline *outline, size_t row)
{
	return outline->rows->pdata[row];
}

/* Lists the rows anew, having opened the way to a node, and gives that node's row. */
size_t outline_reveal(struct outline *outline, const struct tree_node *node);

/* Opens the hottest child of each node from there down; gives the last one that matters. */
const struct tree_node *outline_open_hottest(struct outline *outline, const struct tree_node *node);

/* Indentation, the sign of the fold, and the name. */
void outline_draw_name(const struct outline *outline, size_t row, struct brush *brush, int step);

void outline_fini(struct pane *pane);
void outline_append_label(struct pane *pane, size_t row, GString *out);
struct topic outline_topic(struct pane *pane);
GArray *outline_sample_rows(struct pane *pane);
bool outline_act(struct pane *pane, enum action action);
