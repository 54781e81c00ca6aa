#include "analysis/line_changes.h"

#include "analysis/comparison/stable_names.h"
#include "analysis/trees/tree_state.h"

#include <inttypes.h>
#include <sys/stat.h>

struct line_changes_state {
	const struct comparison *comparison;
	struct annotation *now, *base;     /* the base is NULL where it has no samples */
	struct observed whole[SIDE_COUNT]; /* of the function */
	GHashTable *by_place;              /* struct compared_line, by place_of in the new code */
	bool by_instruction;
};

struct compared_line {
	struct cost costs[SIDE_COUNT];
	struct change change;
};

static char *source_place(struct source_line source)
{
	return g_strdup_printf("%s:%" PRIu32, source.file ? source.file : "", source.line);
}

static char *place_of(const struct annotated_line *line)
{
	return line->kind == LINE_INSTRUCTION ? g_strdup_printf("%" PRIx64, line->address)
					      : source_place(line->source);
}

static struct cost cost_of(const struct annotated_line *line)
{
	struct cost cost = line->self;

	cost_add(&cost, line->calls);
	return cost;
}

static void add_cost(struct line_changes_state *state, const char *place, size_t side,
		     const struct annotated_line *line)
{
	if (!cost_of(line).samples)
		return;
	if (!g_hash_table_contains(state->by_place, place))
		g_hash_table_insert(state->by_place, g_strdup(place),
				    g_new0(struct compared_line, 1));

	struct compared_line *compared = g_hash_table_lookup(state->by_place, place);

	cost_add(&compared->costs[side], cost_of(line));
}

static GPtrArray *lines_of(struct annotation *annotation, enum line_kind kind)
{
	const struct listing *listing = annotation_listing(
		annotation, kind == LINE_SOURCE ? LAYOUT_SOURCE : LAYOUT_INSTRUCTIONS);
	GPtrArray *lines = g_ptr_array_new();

	for (uint32_t i = 0; i < listing->count; i++)
		if (listing->lines[i].kind == kind)
			g_ptr_array_add(lines, (void *)&listing->lines[i]);
	return lines;
}

static void add_in_place(struct line_changes_state *state, size_t side, enum line_kind kind)
{
	g_autoptr(GPtrArray) lines = lines_of(side == NEW_SIDE ? state->now : state->base, kind);

	for (guint i = 0; i < lines->len; i++) {
		g_autofree char *place = place_of(lines->pdata[i]);

		add_cost(state, place, side, lines->pdata[i]);
	}
}

static bool is_one_file(const struct object *a, const struct object *b)
{
	return a == b ||
	       (a->build_id.size && memcmp(&a->build_id, &b->build_id, sizeof a->build_id) == 0);
}

/* Operands hold addresses, which move with any change elsewhere. */
static bool are_same_instructions(const GPtrArray *now, const GPtrArray *base)
{
	const struct annotated_line *const *a = (void *)now->pdata, *const *b = (void *)base->pdata;
	bool same = now->len == base->len && now->len;

	for (guint i = 0; same && i < now->len; i++)
		same = a[i]->address - a[0]->address == b[i]->address - b[0]->address &&
		       strncmp(a[i]->text, b[i]->text, strcspn(a[i]->text, " ") + 1) == 0;
	return same;
}

/* `moves` leads from a place in the base to the same one in the new code. */
static bool match_instructions(struct line_changes_state *state, GHashTable *moves)
{
	g_autoptr(GPtrArray) now = lines_of(state->now, LINE_INSTRUCTION);
	g_autoptr(GPtrArray) base = lines_of(state->base, LINE_INSTRUCTION);

	if (!are_same_instructions(now, base))
		return false;
	for (guint i = 0; i < now->len; i++) {
		const struct annotated_line *to = now->pdata[i], *from = base->pdata[i];

		g_hash_table_insert(moves, place_of(from), place_of(to));
		g_hash_table_insert(moves, source_place(from->source), source_place(to->source));
		g_hash_table_insert(moves, source_place(from->outer), source_place(to->outer));
	}
	return true;
}

/* A file that was edited since shows other text on the base's lines than was compiled. */
static bool has_its_own_source(const struct line_changes_state *state, const GPtrArray *lines)
{
	const struct profile *profile = state->comparison->sides[BASE_SIDE].view->profile;

	for (guint i = 0; i < lines->len; i++) {
		const struct annotated_line *line = lines->pdata[i];
		const char *path = annotation_source_path(state->base, line->source);
		struct stat status;

		if (cost_of(line).samples && path && stat(path, &status) == 0 &&
		    g_strcmp0(path, annotation_source_path(state->now, line->source)) == 0 &&
		    status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec >
			    profile->sources[0].written_ns)
			return false;
	}
	return state->base->has_source && state->now->has_source;
}

/* The places of the lines, by their text and by how often that came before. */
static GHashTable *index_by_text(const GPtrArray *lines)
{
	GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < lines->len; i++) {
		const struct annotated_line *line = lines->pdata[i];
		char *text = (char *)line->text + strspn(line->text, " ");
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text));

		g_hash_table_insert(counts, text, GUINT_TO_POINTER(count + 1));
		if (*text)
			g_hash_table_insert(places, g_strdup_printf("%u %s", count, text),
					    place_of(line));
	}
	return places;
}

static bool match_source(struct line_changes_state *state, GHashTable *moves)
{
	g_autoptr(GPtrArray) now = lines_of(state->now, LINE_SOURCE);
	g_autoptr(GPtrArray) base = lines_of(state->base, LINE_SOURCE);
	g_autoptr(GHashTable) new_places = index_by_text(now);
	g_autoptr(GHashTable) base_places = index_by_text(base);
	GHashTableIter iterator;
	void *text, *place;

	for (g_hash_table_iter_init(&iterator, base_places);
	     g_hash_table_iter_next(&iterator, &text, &place);)
		g_hash_table_insert(moves, g_strdup(place),
				    g_strdup(g_hash_table_lookup(new_places, text)));
	return has_its_own_source(state, base);
}

/* Returns the cost of the lines that the new code does not have. */
static struct cost add_moved(struct line_changes_state *state, GHashTable *moves,
			     enum line_kind kind)
{
	g_autoptr(GPtrArray) lines = lines_of(state->base, kind);
	struct cost gone = { 0 };

	for (guint i = 0; i < lines->len; i++) {
		g_autofree char *from = place_of(lines->pdata[i]);
		const char *to = g_hash_table_lookup(moves, from);

		if (to)
			add_cost(state, to, BASE_SIDE, lines->pdata[i]);
		else
			cost_add(&gone, cost_of(lines->pdata[i]));
	}
	return gone;
}

/* False if the lines of the two sides cannot be told to be the same. */
static bool add_base(struct line_changes_state *state)
{
	g_autoptr(GHashTable) moves =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const struct side *side = &state->comparison->sides[BASE_SIDE];

	if (is_one_file(state->now->function.object, state->base->function.object)) {
		add_in_place(state, BASE_SIDE, LINE_INSTRUCTION);
		add_in_place(state, BASE_SIDE, LINE_SOURCE);
		return true;
	}
	state->by_instruction = match_instructions(state, moves);
	if (state->by_instruction)
		add_moved(state, moves, LINE_INSTRUCTION);
	else if (!match_source(state, moves))
		return false;

	struct cost gone = add_moved(state, moves, LINE_SOURCE);

	if (gone.samples && !state->by_instruction)
		g_ptr_array_add(state->now->notes,
				g_strdup_printf("Lines that only the base has cost %s there.",
						measure_text(state->comparison->by, side->view,
							     (double)gone.period / side->divisor)
							.text));
	return true;
}

static const struct function *find_in_base(const struct view *view, const struct view *base,
					   const struct function *function)
{
	g_autoptr(GHashTable) stable_names =
		view->profile != base->profile
			? stable_names_new(view->profile->names, base->profile->names)
			: NULL;
	g_autoptr(GPtrArray) named =
		annotation_find_named(base, stable_name_of(stable_names, function));
	const struct function *best = NULL;
	int best_fit = -1;

	for (guint i = 0; i < named->len; i++) {
		const struct function *other = named->pdata[i];
		int fit =
			4 * (other->object == function->object && other->start == function->start) +
			2 * !strcmp(other->object->name, function->object->name) +
			!g_strcmp0(other->symbol, function->symbol);

		if (fit > best_fit) {
			best = other;
			best_fit = fit;
		}
	}
	return best;
}

/* A cost is taken to vary as much, for its size, as the whole function does. */
static struct change compare_part(const struct line_changes_state *state, const struct cost *costs)
{
	struct observed observed[SIDE_COUNT];

	for (size_t side = 0; side < SIDE_COUNT; side++) {
		double part = cost_share(costs[side], state->whole[side].cost);

		observed[side] =
			(struct observed){ costs[side], state->whole[side].variance * part * part };
	}
	return change_test(state->comparison, observed);
}

static void compare_line(void *place G_GNUC_UNUSED, void *line, void *state)
{
	struct compared_line *compared = line;

	compared->change = compare_part(state, compared->costs);
}

struct line_changes *line_changes_new(const struct comparison *comparison,
				      struct annotation *annotation, const GPtrArray *source_dirs)
{
	struct view *view = comparison->sides[NEW_SIDE].view,
		    *base = comparison->sides[BASE_SIDE].view;
	const struct function *old = find_in_base(view, base, &annotation->function);
	struct line_changes *changes = g_new0(struct line_changes, 1);
	struct line_changes_state *state = changes->state = g_new(struct line_changes_state, 1);

	*state = (struct line_changes_state){
		comparison,
		annotation,
		old ? annotation_new(base, old, source_dirs) : NULL,
		.by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.by_instruction = true,
	};
	if (annotation->function.id != NO_ID) {
		OWNED(tree) *tree =
			tree_new(view, comparison, TREE_CALLEES,
				 view->profile->names->functions[annotation->function.id]);

		tree_observe(tree, tree_root(tree), state->whole);
	}
	changes->function = compare_part(
		state, (struct cost[]){ [NEW_SIDE] = annotation_total(annotation),
					[BASE_SIDE] = old ? annotation_total(state->base)
							  : (struct cost){ 0 } });
	if (old && !add_base(state)) {
		g_ptr_array_add(annotation->notes,
				g_strdup("Lines are not compared: the code differs, and the source "
					 "of the base is missing or was edited since."));
		return changes;
	}
	if (state->by_instruction)
		add_in_place(state, NEW_SIDE, LINE_INSTRUCTION);
	add_in_place(state, NEW_SIDE, LINE_SOURCE);
	g_hash_table_foreach(state->by_place, compare_line, state);
	return changes;
}

void line_changes_free(struct line_changes *changes)
{
	g_clear_pointer(&changes->state->base, annotation_free);
	g_hash_table_unref(changes->state->by_place);
	g_free(changes->state);
	g_free(changes);
}

const struct change *line_change(const struct line_changes *changes,
				 const struct annotated_line *line)
{
	const struct line_changes_state *state = changes->state;
	const struct listing *source = annotation_listing(state->now, LAYOUT_SOURCE);
	bool is_between_instructions =
		line->kind == LINE_SOURCE &&
		(uintptr_t)line - (uintptr_t)source->lines >= source->count * sizeof *line;
	g_autofree char *place = place_of(line);
	const struct compared_line *compared = g_hash_table_lookup(state->by_place, place);

	if (!compared || line->kind == LINE_HEADING ||
	    (is_between_instructions && state->by_instruction))
		return NULL;
	return &compared->change;
}
