/*
 * A recording can have more binaries than a process can map, as after perf inject --jit. So only
 * the first thousands of small files stay open, and the latest few of the others. A closed binary
 * keeps its symbols, layout and log, and its file is opened again when something else is needed.
 */
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/frame_table.h"
#include "symbols/state.h"

enum {
	LARGEST_CLOSED_FILE = 1 << 20,
	LARGEST_COPIED_SEGMENT = 32 << 10,
	MAX_CLOSINGS = 4, /* after which a file counts as one that is always needed */
};

void binary_close_files(struct binary *binary)
{
	g_clear_pointer(&binary->debug_rules, dwarf_handle_free);
	g_clear_pointer(&binary->eh_rules, frame_table_free);
	g_clear_pointer(&binary->debug_info, debug_info_free);
	g_clear_pointer(&binary->slots, symbol_table_free);
	g_clear_pointer(&binary->unwind_bounds, symbol_table_free);
	g_clear_pointer(&binary->stubs, symbol_table_free);
	g_clear_pointer(&binary->mini_debug, elf_file_free);
	g_clear_pointer(&binary->debug, elf_file_free);
	g_clear_pointer(&binary->image, elf_file_free);
}

static bool may_close(const struct binary *binary)
{
	return !binary->stays_open && !binary->searches && !binary->debug && !binary->mini_debug &&
	       !(binary->debug_info && binary->debug_info->shared_elf);
}

static void close_file(struct binary *binary)
{
	if (binary->symbols && !symbol_table_own_names(binary->symbols, LARGEST_CLOSED_FILE))
		return;
	if (binary->debug_info)
		binary->started_stages &= ~(1U << STAGE_DEBUG_INFO);
	binary->started_stages &= ~(1U << STAGE_EH_RULES | 1U << STAGE_DEBUG_RULES);
	for (guint i = 0; i < binary->layout->len; i++)
		g_array_index(binary->layout, struct segment, i).bytes = (struct bytes){ 0 };
	binary_close_files(binary);
	binary->is_closed = true;
	binary->closings++;
}

static void join_open_files(struct binary *binary)
{
	struct binary_store *store = binary->store;
	struct binary *oldest = NULL;

	pthread_mutex_lock(&store->lock);
	binary->open_link.data = binary;
	if (store->lasting_files < MAX_OPEN_FILES) {
		binary->stays_open = binary->is_lasting = true;
		store->lasting_files++;
	} else {
		binary->is_queued = true;
		g_queue_push_tail_link(&store->open_files, &binary->open_link);
	}
	if (store->open_files.length > store->most_recent_files) {
		oldest = g_queue_pop_head_link(&store->open_files)->data;
		oldest->is_queued = false;
		oldest->users++;
	}
	pthread_mutex_unlock(&store->lock);

	/* One that is in use at this very moment stays open. */
	if (oldest && pthread_mutex_trylock(&oldest->lock) == 0) {
		if (may_close(oldest))
			close_file(oldest);
		binary_unlock(oldest);
	}
	g_clear_pointer(&oldest, binary_unref);
}

void binary_allow_closing(struct binary *binary)
{
	if (g_bytes_get_size(binary->image->contents) <= LARGEST_CLOSED_FILE &&
	    binary->closings < MAX_CLOSINGS)
		join_open_files(binary);
	else
		binary->stays_open = true;
}

void binary_reopen(struct binary *binary)
{
	binary->is_closed = false;
	binary->image = binary_open_watched(binary);
	if (!binary->image) {
		log_note(binary, "the file is no longer as it was when its symbols were read");
		return;
	}
	g_array_set_size(binary->layout, 0);
	layout_add_file(binary->layout, binary->image, 0);
	binary_allow_closing(binary);
}

struct bytes binary_lasting_segment(struct binary *binary, const struct segment *segment)
{
	binary->stays_open |= segment->bytes.size > LARGEST_COPIED_SEGMENT;
	if (!binary->open_link.data || binary->stays_open || !segment->bytes.size)
		return segment->bytes;

	/* Nearly all files have their code in one segment. */
	if (!binary->code_copy) {
		binary->code_copy = g_bytes_new(segment->bytes.data, segment->bytes.size);
		binary->code_copy_offset = segment->offset;
	}
	binary->stays_open = binary->code_copy_offset != segment->offset;
	return binary->stays_open ? segment->bytes : contents_bytes(binary->code_copy);
}
