/*
 * Filters are added one at a time, as in the browser, to a profile with inlined frames and waits.
 * Tables and trees must be what the manual's definitions give when applied to plain strings.
 */
#include "analysis/query.h"
#include "analysis/tree.h"
#include "support/letters.h"

#include <stdio.h>

enum {
	FIRST_NS = 1000,
	THREADS = 3,
	SAMPLES = 2400,
	LONGEST_WAIT_NS = 200,
	SPAN_NS = SAMPLES / THREADS * LONGEST_WAIT_NS / 4,
	CHAINS = 24,
	FILTERS_PER_CHAIN = 4,
	MANY_PATHS = 256, /* from which on a tree builds its levels in another way */
};

static const char functions[] = "abcde", locations[] = "abcdevwxyz";

/* The frames of each location: its real function, and then those that were inlined there. */
static const char *const frames[] = { "a", "b", "c", "d", "e", "ab", "aa", "bab", "cde", "ea" };

struct plain_row {
	uint64_t start_ns, length_ns; /* the start counts from the first sample */
	uint64_t weight;              /* 0 once it is filtered out */
	uint64_t from_ns, to_ns;      /* what the time filters leave of a wait */
	uint32_t tid;
	bool waits;
	char stack[48];                     /* root first */
	char hidden[FILTERS_PER_CHAIN + 1]; /* other filters still see these frames */
};

static uint32_t pick(GRand *random, uint32_t count)
{
	return g_rand_int(random) % count;
}

static const char *frames_of(char location)
{
	return frames[strchr(locations, location) - locations];
}

static char letter_of(const struct function *function)
{
	return (char)(function->id == HIDDEN_FUNCTION ? '-' : function->name[1]);
}

static void add_software_event(struct builder *builder, const char *name, uint64_t config)
{
	struct attr *attr = builder_attr_at(builder, builder_event(builder, name, 0));

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = config;
	attr->sample_period = 1;
}

static void add_switch(struct builder *builder, uint64_t time_ns, uint32_t tid, uint16_t misc)
{
	builder_record(builder,
		       &(struct record_body){ .type = PERF_RECORD_SWITCH,
					      .misc = misc,
					      .origin = builder_origin(builder, time_ns, 1, tid) });
}

static void add_row(struct builder *builder, const struct plain_row *row)
{
	uint64_t time_ns = FIRST_NS + row->start_ns;

	builder->attr = row->waits;
	builder->cpu = row->tid - 1;
	letters_sample(builder, time_ns - row->waits, 1, row->tid, row->waits ? 1 : row->weight,
		       row->stack);
	if (row->waits) {
		add_switch(builder, time_ns, row->tid, PERF_RECORD_MISC_SWITCH_OUT);
		add_switch(builder, time_ns + row->length_ns, row->tid, 0);
	}
}

/* Most stacks begin alike, as real ones do. */
static struct profile *make_profile(GRand *random, struct plain_row *rows)
{
	OWNED(builder) *builder = builder_new();
	uint64_t clocks[THREADS] = { 0 };

	add_software_event(builder, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	add_software_event(builder, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES);
	letters_exec(builder, 1, 1, "p");
	for (uint32_t i = 0; i < SAMPLES; i++) {
		uint64_t length = 1 + pick(random, LONGEST_WAIT_NS), *clock = &clocks[i % THREADS];
		bool waits = i >= THREADS && pick(random, 2);
		struct plain_row *row = &rows[i];

		*row = (struct plain_row){ *clock,          length, length, *clock, *clock + length,
					   1 + i % THREADS, waits,  "dyv",  "" };
		for (uint32_t at = pick(random, 4) ? 3 : pick(random, 3),
			      more = 1 + pick(random, 8);
		     more--; row->stack[++at] = 0)
			row->stack[at] = locations[pick(random, sizeof locations - 1)];
		add_row(builder, row);
		*clock += 5 + (waits ? length : 0);
	}
	return letters_load(builder, 2);
}

/* Gives the locations the frames that debug information would. */
static void add_inlined_frames(struct profile *profile)
{
	struct names *names = profile->names;
	uint32_t ids[128], count = 0;
	uint32_t *first = g_new0(uint32_t, names->location_count + 1);
	uint32_t *list = g_new(uint32_t, 3 * (size_t)names->location_count);

	for (uint32_t id = 0; id < names->function_count; id++)
		if (id != HIDDEN_FUNCTION && strlen(names->functions[id]->name) == 3)
			ids[(int)letter_of(names->functions[id])] = id;
	for (uint32_t location = 0; location < names->location_count; location++) {
		const struct function *function = names_function_at(names, location);

		if (strlen(function->name) != 3)
			list[count++] = function->id;
		else
			for (size_t i = strlen(frames_of(letter_of(function))); i-- > 0;)
				list[count++] = ids[(int)frames_of(letter_of(function))[i]];
		first[location + 1] = count;
	}
	g_free(names->first_frame);
	g_free(names->frame_functions);
	names->first_frame = first;
	names->frame_functions = list;
	names->inlines = true;
}

/* What a selection without filters leaves of the recorded rows. */
static struct plain_row *expand(const struct plain_row *recorded, const struct selection *selection)
{
	struct plain_row *rows = g_memdup2(recorded, SAMPLES * sizeof *rows);

	for (size_t i = 0; i < SAMPLES; i++) {
		char *end = rows[i].stack;

		for (const char *at = recorded[i].stack; *at; at++)
			end += sprintf(end, "%.*s", selection->no_inline ? 1 : 3, frames_of(*at));
		if (strcmp(selection->event, rows[i].waits ? "cpu-clock" : "off-cpu") == 0)
			rows[i].weight = 0;
	}
	return rows;
}

struct plain_filter {
	enum filter_kind kind;
	char letter;
	uint64_t number, end;
};

static struct plain_filter add_filter(GRand *random, struct selection *selection)
{
	static const enum filter_kind kinds[] = {
		FILTER_FOLD_RECURSION, FILTER_FOLD_RECURSION, FILTER_HIDE, FILTER_HIDE,
		FILTER_FOCUS,          FILTER_IGNORE,         FILTER_TID,  FILTER_TIME,
		FILTER_LONGER,
	};
	bool only_waits = strcmp(selection->event, "off-cpu") == 0;
	struct plain_filter filter = { kinds[pick(random, G_N_ELEMENTS(kinds) - !only_waits)],
				       .letter = functions[pick(random, sizeof functions - 1)] };
	char argument[64];

	sprintf(argument, "^.%c.$", filter.letter);
	if (filter.kind == FILTER_TID) {
		sprintf(argument, "%d", (int)(filter.number = 1 + pick(random, THREADS)));
	} else if (filter.kind == FILTER_LONGER) {
		sprintf(argument, "%dns", (int)(filter.number = 1 + pick(random, LONGEST_WAIT_NS)));
	} else if (filter.kind == FILTER_TIME) {
		filter.number = pick(random, SPAN_NS / 2);
		filter.end = filter.number + 1 + pick(random, SPAN_NS);
		sprintf(argument, "%dns,%dns", (int)filter.number, (int)filter.end);
	}
	assert_true(selection_add(selection, filter.kind,
				  filter.kind == FILTER_FOLD_RECURSION ? NULL : argument, NULL));
	return filter;
}

static bool passes(struct plain_filter filter, struct plain_row *row)
{
	switch (filter.kind) {
	case FILTER_HIDE:
		strncat(row->hidden, &filter.letter, 1);
		return true;
	case FILTER_FOCUS:
		return strchr(row->stack, filter.letter);
	case FILTER_IGNORE:
		return !strchr(row->stack, filter.letter);
	case FILTER_TID:
		return row->tid == filter.number;
	case FILTER_LONGER:
		return row->length_ns >= filter.number;
	case FILTER_TIME:
		if (!row->waits)
			return row->start_ns >= filter.number && row->start_ns < filter.end;
		row->from_ns = MAX(row->from_ns, filter.number);
		row->to_ns = MIN(row->to_ns, filter.end);
		row->weight = row->to_ns - row->from_ns;
		return row->from_ns < row->to_ns;
	default:
		return true;
	}
}

/* Takes out one copy of the repeated run of calls that lies nearest to the leaf. */
static bool drop_repetition(char *stack)
{
	for (size_t length = strlen(stack), start = length; start-- > 0;)
		for (size_t run = 1; start + 2 * run <= length; run++)
			if (strncmp(stack + start, stack + start + run, run) == 0)
				return memmove(stack + start, stack + start + run,
					       length - start - run + 1);
	return false;
}

static void fold(char *stack)
{
	g_autofree char *before = g_strdup(stack);

	while (drop_repetition(stack))
		continue;

	/* No function is lost, and no call is invented. */
	assert_int_equal(strspn(before, stack), strlen(before));
	for (const char *call = stack; call[0] && call[1]; call++)
		assert_non_null(memmem(before, strlen(before), call, 2));
}

static struct plain_row *as_shown(const struct plain_row *filtered, bool folds)
{
	struct plain_row *rows = g_memdup2(filtered, SAMPLES * sizeof *rows);

	for (struct plain_row *row = rows; row < rows + SAMPLES; row++) {
		for (char *at; (at = strpbrk(row->stack, row->hidden));)
			memmove(at, at + 1, strlen(at));
		if (folds && row->weight)
			fold(row->stack);
		if (!row->stack[0])
			strcpy(row->stack, "-");
	}
	return rows;
}

struct plain_node {
	uint64_t total, self;
	uint32_t paths;
};

/* By the letters that lead to each node from the root, which may be 0 for the whole tree. */
static GHashTable *expect_tree(const struct plain_row *rows, enum tree_direction direction,
			       char root)
{
	GHashTable *nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (const struct plain_row *row = rows; row < rows + SAMPLES; row++) {
		if (!row->weight || (root && !strchr(row->stack, root)))
			continue;

		g_autofree char *stack = g_strdup(row->stack);

		if (direction == TREE_CALLERS)
			g_strreverse(stack);

		char *path = root ? strrchr(stack, root) + 1 : stack;
		bool is_new = false;

		for (size_t whole = strlen(path), length = whole + 1; length-- > 0;) {
			path[length] = 0;

			struct plain_node *node = g_hash_table_lookup(nodes, path);

			if (!node)
				g_hash_table_insert(nodes, g_strdup(path),
						    node = g_new0(struct plain_node, 1));
			is_new |= length == whole && !node->self;
			node->total += row->weight;
			node->self += length == whole ? row->weight : 0;
			node->paths += is_new;
		}
	}
	return nodes;
}

/* Removes the nodes that it meets. Returns how many below the root had many paths. */
static size_t check_node(struct tree *tree, const struct tree_node *node, GHashTable *expected,
			 GString *path)
{
	const struct plain_node *plain = g_hash_table_lookup(expected, path->str);
	size_t count;
	const struct tree_node *const *children = tree_children(tree, node, &count);

	if (!plain && !path->len && !node->total.period)
		return 0;
	if (!plain) {
		fail_msg("no stack leads to %s", path->str);
		return 0;
	}
	assert_int_equal(node->total.period, plain->total);
	assert_int_equal(node->self.period, plain->self);

	size_t crowded = path->len && plain->paths > MANY_PATHS;

	g_hash_table_remove(expected, path->str);
	for (size_t i = 0; i < count; i++) {
		g_string_append_c(path, letter_of(children[i]->function));
		crowded += check_node(tree, children[i], expected, path);
		g_string_truncate(path, path->len - 1);
	}
	return crowded;
}

static size_t check_trees(struct view *view, const struct plain_row *rows,
			  const struct function *root)
{
	size_t crowded = 0;

	for (enum tree_direction direction = TREE_CALLEES; direction <= TREE_CALLERS; direction++) {
		OWNED(tree) *tree = tree_new(view, NULL, direction, root);
		g_autoptr(GHashTable) expected =
			expect_tree(rows, direction, (char)(root ? letter_of(root) : 0));
		g_autoptr(GString) path = g_string_new(NULL);

		crowded += check_node(tree, tree_root(tree), expected, path);
		assert_int_equal(g_hash_table_size(expected), 0);
	}
	return crowded;
}

static void check_table(const struct table *table, const struct plain_row *rows)
{
	uint64_t self[128] = { 0 }, total[128] = { 0 };

	for (const struct plain_row *row = rows; row < rows + SAMPLES; row++) {
		self[(int)row->stack[strlen(row->stack) - 1]] += row->weight;
		for (const char *at = row->stack; *at; at++)
			total[(int)*at] += strchr(at + 1, *at) ? 0 : row->weight;
	}
	for (size_t i = 0; i < table->row_count; i++) {
		int letter = (unsigned char)letter_of(table->rows[i].function);

		assert_int_equal(table->rows[i].costs->self.period, self[letter]);
		assert_int_equal(table->rows[i].costs->total.period, total[letter]);
		total[letter] = 0;
	}
	assert_memory_equal(total, (uint64_t[128]){ 0 }, sizeof total);
}

static size_t check_answer(GRand *random, struct query_engine *engine,
			   const struct selection *selection, const struct plain_row *filtered)
{
	g_autofree struct plain_row *rows =
		as_shown(filtered, selection_find(selection, FILTER_FOLD_RECURSION));
	struct answer answer;
	size_t crowded = 0;

	assert_true(query_run(engine, &(struct query){ selection, .with_context = pick(random, 2) },
			      &answer, NULL));

	/* A table is made in another way once a tree has asked for the paths. */
	if (pick(random, 2))
		crowded += check_trees(answer.view, rows, NULL);

	const struct table *table = query_table(engine, &answer, DEFAULT_KEYS, false, NULL);

	check_table(table, rows);
	if (table->row_count)
		crowded += check_trees(answer.view, rows,
				       table->rows[pick(random, table->row_count)].function);
	query_engine_trim(engine, &answer);
	return crowded;
}

static void added_filters_give_what_the_manual_says(void **state G_GNUC_UNUSED)
{
	static const char *const events[] = { "cpu-clock", "off-cpu", "wall" };
	g_autoptr(GRand) random = g_rand_new_with_seed(20);
	g_autofree struct plain_row *recorded = g_new(struct plain_row, SAMPLES);
	OWNED(profile) *profile = make_profile(random, recorded);
	OWNED(query_engine) *engine = query_engine_new(profile, NULL);
	size_t crowded = 0;

	add_inlined_frames(profile);
	for (size_t chain = 0; chain < CHAINS; chain++) {
		OWNED(selection) *selection = selection_new();

		selection_set_event(selection, events[chain % G_N_ELEMENTS(events)]);
		selection->no_inline = chain % 4 == 3;

		g_autofree struct plain_row *rows = expand(recorded, selection);

		crowded += check_answer(random, engine, selection, rows);
		for (size_t step = 0; step < FILTERS_PER_CHAIN; step++) {
			struct plain_filter filter = add_filter(random, selection);

			for (struct plain_row *row = rows; row < rows + SAMPLES; row++)
				if (row->weight && !passes(filter, row))
					row->weight = 0;
			crowded += check_answer(random, engine, selection, rows);
		}
	}
	assert_true(crowded > CHAINS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(added_filters_give_what_the_manual_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
