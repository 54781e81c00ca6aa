#include "tui/panes/tree/places.h"

#include "base/index.h"

enum {
	INLINED_LOOKAHEAD = 32 /* levels */
};

static uint64_t name_hash(const struct tree_node *node)
{
	const struct function *function = node->function;

	return XXH3_64bits_withSeed(function->name, strlen(function->name),
				    function->start + g_str_hash(function->object->name));
}

void route_set(struct route *route, const struct tree_node *node)
{
	g_free(route->names);
	*route = (struct route){ 0 };
	for (const struct tree_node *at = node; at && at->parent; at = at->parent)
		route->length++;
	route->names = g_new(uint64_t, route->length);
	for (size_t i = route->length; node && node->parent; node = node->parent)
		route->names[--i] = name_hash(node);
}

/* A child, or else a descendant with only inlined frames in between. */
static const struct tree_node *find_below(struct tree *tree, const struct tree_node *node,
					  uint64_t name, int levels)
{
	size_t count;
	const struct tree_node *const *children = tree_children(tree, node, &count);
	const struct tree_node *found = NULL;

	for (size_t i = 0; i < count && !found; i++)
		found = name_hash(children[i]) == name ? children[i] : NULL;
	for (size_t i = 0; i < count && !found && levels > 0; i++)
		if (children[i]->function->inlined)
			found = find_below(tree, children[i], name, levels - 1);
	return found;
}

const struct tree_node *route_follow(const struct route *route, struct tree *tree)
{
	const struct tree_node *node = tree_root(tree);

	/* A name that is missing may be a frame that is no longer shown. */
	for (size_t i = 0, misses = 0; i < route->length && misses < INLINED_LOOKAHEAD; i++) {
		const struct tree_node *next =
			find_below(tree, node, route->names[i], INLINED_LOOKAHEAD);

		misses = next ? 0 : misses + 1;
		node = next ? next : node;
	}
	return node;
}

void folds_init(struct folds *folds)
{
	*folds = (struct folds){ g_byte_array_new(), g_hash_table_new(NULL, NULL),
				 g_hash_table_new(NULL, NULL) };
}

void folds_fini(struct folds *folds)
{
	g_byte_array_unref(folds->open);
	g_hash_table_unref(folds->exact);
	g_hash_table_unref(folds->loose);
}

bool folds_is_open(const struct folds *folds, const struct tree_node *node)
{
	return !node->parent || (node->id < folds->open->len && folds->open->data[node->id]);
}

void folds_set(struct folds *folds, const struct tree_node *node, bool open)
{
	static const guint8 closed = 0;

	while (folds->open->len <= node->id)
		g_byte_array_append(folds->open, &closed, 1);
	folds->open->data[node->id] = open && node->has_children;
}

static gsize extend_hash(gsize route, const struct tree_node *node)
{
	return (gsize)XXH3_64bits_withSeed(&route, sizeof route, name_hash(node));
}

static void save_below(struct folds *folds, struct tree *tree, const struct tree_node *node,
		       gsize exact, gsize loose)
{
	size_t count;
	const struct tree_node *const *children = tree_children(tree, node, &count);

	g_hash_table_add(folds->exact, GSIZE_TO_POINTER(exact));
	g_hash_table_add(folds->loose, GSIZE_TO_POINTER(loose));
	for (size_t i = 0; i < count; i++)
		if (folds_is_open(folds, children[i]))
			save_below(folds, tree, children[i], extend_hash(exact, children[i]),
				   children[i]->function->inlined
					   ? loose
					   : extend_hash(loose, children[i]));
}

void folds_save(struct folds *folds, struct tree *tree)
{
	g_hash_table_remove_all(folds->exact);
	g_hash_table_remove_all(folds->loose);
	save_below(folds, tree, tree_root(tree), 0, 0);
	g_byte_array_set_size(folds->open, 0);
}

/* Says whether it opened anything. */
static bool restore_below(struct folds *folds, struct tree *tree, const struct tree_node *node,
			  gsize route, bool loosely)
{
	GHashTable *saved = loosely ? folds->loose : folds->exact;
	size_t count;
	const struct tree_node *const *children = tree_children(tree, node, &count);
	bool opened = false;

	for (size_t i = 0; i < count; i++) {
		const struct tree_node *child = children[i];
		bool skipped = loosely && child->function->inlined;
		gsize longer = skipped ? route : extend_hash(route, child);

		if (!skipped && !g_hash_table_contains(saved, GSIZE_TO_POINTER(longer)))
			continue;
		if (restore_below(folds, tree, child, longer, loosely) || !skipped) {
			folds_set(folds, child, true);
			opened = true;
		}
	}
	return opened;
}

void folds_restore(struct folds *folds, struct tree *tree, bool loosely)
{
	if (g_hash_table_size(folds->exact) > 1)
		restore_below(folds, tree, tree_root(tree), 0, loosely);
}

static bool *functions_where(struct app *app, bool marked)
{
	const struct names *names = app->session.profile->names;
	bool *wanted = g_new(bool, names->function_count);

	for (uint32_t id = 0; id < names->function_count; id++)
		wanted[id] = marked ? mark_matches(&app->mark, names->functions[id])
				    : app_matches(app, names->functions[id]->name);
	return wanted;
}

const struct tree_node *tree_find_marked(struct app *app, struct tree *tree)
{
	g_autofree bool *wanted = functions_where(app, true);

	return tree_find_costliest(tree, wanted);
}

const struct tree_node *tree_find_match(struct app *app, struct tree *tree)
{
	g_autofree bool *wanted = functions_where(app, false);

	return tree_find_costliest(tree, wanted);
}

struct cost matching_cost(struct app *app, const struct tree *tree)
{
	g_autofree bool *wanted = functions_where(app, false);

	return tree_wanted_cost(tree, wanted);
}
