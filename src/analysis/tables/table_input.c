#include "analysis/tables/table_input.h"

#include "base/parallel.h"

static uint32_t read_tuple(struct table_input *input, bool of_frames, uint32_t item)
{
	struct table_state *state = input->table->state;
	uint32_t tuple[MAX_TABLE_KEYS] = { 0 };

	for (size_t i = 0; i < input->table->key_count; i++)
		if (key_of_frames(&state->keys[i]) == of_frames)
			tuple[i] = key_reader_read(&input->readers[i], item);
	return index_intern(of_frames ? &state->parts : &state->groups, tuple,
			    input->table->key_count * sizeof *tuple);
}

static uint32_t part_of_frame(void *context, uint32_t frame)
{
	struct table_input *input = context;

	if (!input->part_of_function)
		return read_tuple(input, true, frame);

	uint32_t *known =
		&input->part_of_function
			 [frame == NO_ID
				  ? HIDDEN_FUNCTION
				  : names_shown_function(input->view->profile->names, frame)->id];

	if (!*known)
		*known = read_tuple(input, true, frame) + 1;
	return *known - 1;
}

static bool all_keys_are(const struct table *table, bool of_frames, enum key_source source)
{
	for (size_t i = 0; i < table->key_count; i++)
		if (key_of_frames(&table->state->keys[i]) == of_frames &&
		    table->state->keys[i].source != source)
			return false;
	return true;
}

/* The group of each chosen row. Where the keys allow, it is worked out once per thread or stack. */
static uint32_t *read_groups(struct table_input *input)
{
	const struct view *view = input->view;
	const struct profile *profile = view->profile;
	bool by_thread = all_keys_are(input->table, false, KEY_OF_THREAD);
	bool by_stack = all_keys_are(input->table, false, KEY_OF_STACK);
	const uint32_t *owners = by_thread  ? profile->samples.thread
				 : by_stack ? profile->samples.stack
					    : NULL;
	g_autofree uint32_t *known = big_new(uint32_t, by_thread  ? profile->thread_count
						       : by_stack ? view->stack_count
								  : 1);
	uint32_t *groups = big_realloc(NULL, view->row_count, sizeof *groups);

	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t *group = &known[owners ? owners[view->rows[i]] : 0];

		if (!*group || (!owners && !parallel_cancelled()))
			*group = read_tuple(input, false, view->rows[i]) + 1;
		groups[i] = *group - 1;
	}
	return groups;
}

void table_input_init(struct table_input *input, const struct table *table, size_t view_index)
{
	*input = (struct table_input){ .table = table, .view = table->views[view_index] };
	for (size_t i = 0; i < table->key_count; i++)
		key_reader_init(&input->readers[i], input->view->profile, &table->state->keys[i],
				&table->state->values[i]);
	if (table->state->has_groups)
		input->groups = read_groups(input);
	if (table->has_totals && all_keys_are(table, true, KEY_OF_FUNCTION))
		input->part_of_function =
			big_new(uint32_t, input->view->profile->names->function_count + (size_t)1);
	if (table->has_totals)
		expansion_init(&input->expansion, input->view,
			       (struct frame_ids){ .id_of = part_of_frame,
						   .context = input,
						   .go_by_function = input->part_of_function });
}

static bool show_same_frames(const struct view *a, const struct view *b)
{
	const bool *ours = a->state->filter_set.hides_function,
		   *theirs = b->state->filter_set.hides_function;

	return a->profile == b->profile && a->selection->no_inline == b->selection->no_inline &&
	       (ours && theirs ? !memcmp(ours, theirs, a->profile->names->function_count)
			       : ours == theirs);
}

void table_input_move(struct table_input *input, const struct table *table, size_t view_index)
{
	if (input->table && !input->groups &&
	    show_same_frames(input->view, table->views[view_index])) {
		input->view = table->views[view_index];
		return;
	}
	table_input_fini(input);
	table_input_init(input, table, view_index);
}

void table_input_fini(struct table_input *input)
{
	for (size_t i = 0; input->table && i < input->table->key_count; i++)
		key_reader_fini(&input->readers[i]);
	expansion_fini(&input->expansion);
	g_free(input->part_of_function);
	g_free(input->groups);
}
