#include "format/layout/framing.h"
#include "format/read/scan.h"

static void copy_attrs(struct recording *copy, const struct recording *recording)
{
	GArray *attrs = copy->state->attrs;

	g_array_append_vals(attrs, recording->attrs, recording->attr_count);
	copy->attrs = (void *)attrs->data;
	for (struct attr *attr = copy->attrs; attrs->len && attr < copy->attrs + attrs->len;
	     attr++) {
		attr->name = g_strdup(attr->name);
		attr->ids = g_array_copy(attr->ids);
	}
}

static struct recording_state *copy_state(const struct recording_state *state)
{
	struct recording_state *copy = g_new(struct recording_state, 1);

	/* The fields that only reading needs stay empty. */
	*copy = (struct recording_state){
		.blocks = g_array_copy(state->blocks),
		.streams = g_array_copy(state->streams),
		.droppable = state->droppable,
		.memory = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.segments = g_array_new(false, true, sizeof(struct inflated_segment)),
		.side_copies = g_ptr_array_copy(state->side_copies, NULL, NULL),
		.attrs = g_array_new(false, false, sizeof(struct attr)),
		.ids = index_copy(&state->ids),
		.id_owners = g_array_copy(state->id_owners),
		.sample_id_offset = state->sample_id_offset,
		.trailer_id_offset = state->trailer_id_offset,
		.event_types = g_array_copy(state->event_types),
		.meta = g_hash_table_ref(state->meta),
		.kallsyms = state->kallsyms,
		.time_conv = g_memdup2(state->time_conv, sizeof *state->time_conv),
	};
	g_array_set_clear_func(copy->attrs, (GDestroyNotify)attr_fini);
	g_array_set_size(copy->segments, state->restored ? 0 : state->segments->len);
	for (guint i = state->dropped_segments; i < state->segments->len; i++)
		g_ptr_array_add(
			copy->memory,
			g_bytes_ref(
				g_array_index(state->segments, struct inflated_segment, i).memory));
	return copy;
}

static void *copy_text(const void *text, void *context G_GNUC_UNUSED)
{
	return g_strdup(text);
}

struct recording *recording_copy(const struct recording *recording)
{
	struct recording *copy = g_memdup2(recording, sizeof *recording);

	copy->state = copy_state(recording->state);
	copy->path = g_strdup(recording->path);
	copy->kcore_directory = g_strdup(recording->kcore_directory);
	copy->blocks = (void *)copy->state->blocks->data;
	copy->side_records = g_array_copy(recording->side_records);
	copy->state_records = g_array_copy(recording->state_records);
	copy->type_counts = g_array_copy(recording->type_counts);
	copy->build_ids = g_array_copy(recording->build_ids);
	copy->damage = g_ptr_array_copy(recording->damage, copy_text, NULL);
	copy_attrs(copy, recording);
	return copy;
}
