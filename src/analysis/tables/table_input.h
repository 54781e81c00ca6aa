/* What a table sums for one view: the group of each row, and the parts of each stack. */
#pragma once

#include "analysis/tables/table_state.h"
#include "analysis/views/expansion.h"

struct table_input {
	const struct table *table;
	struct view *view;
	uint32_t *groups; /* by place in the view's rows; NULL if all keys are of frames */
	struct expansion expansion; /* from a stack to its parts; zeroed if no key is of frames */

	struct key_reader readers[MAX_TABLE_KEYS];
	uint32_t *part_of_function; /* plus one, by `shown_as`; NULL if a key needs lines */
};

void table_input_init(struct table_input *input, const struct table *table, size_t view_index);

/* The same for one that is zeroed or in use. It keeps what the two views have in common. */
void table_input_move(struct table_input *input, const struct table *table, size_t view_index);
void table_input_fini(struct table_input *input);

/* Adds the input's costs to the rows in the state of its table. */
void table_add_view(struct table *table, size_t view_index, const struct table_input *input);

/* The view's tree of paths, if it is made already and tells the parts. Passes over it are faster.
 */
static inline const struct path_tree *table_input_paths(const struct table_input *input)
{
	return input->part_of_function ? view_known_path_tree(input->view) : NULL;
}

/* Room for the parts of any stack. Most of it is never touched. */
static inline uint32_t *table_input_new_parts(const struct table_input *input)
{
	return g_new(uint32_t, (size_t)MAX_STACK_DEPTH * input->expansion.widest + 1);
}

/* Writes a stack's parts, leaf first, and returns their count. */
static inline size_t table_input_list_parts(const struct table_input *input, uint32_t stack,
					    uint32_t *restrict parts)
{
	return expansion_apply(&input->expansion,
			       sequences_get(input->view->profile->stacks, stack), parts);
}
