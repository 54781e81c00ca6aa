#include "unwind/prologue.h"

enum {
	LARGEST_FUNCTION = 64 * 1024,
	LARGEST_FRAME = 1 << 28,
	MOST_PATHS = 4096,
};

/* One way through the function, and the frame on it. A depth is a distance below the CFA. */
struct path {
	size_t at;
	int32_t sp_depth, fp_depth;
	bool sp_known, fp_set;
	struct fp_height height;            /* outlasts sp_known */
	int32_t fixed_height;               /* before sp was first obscured */
	int32_t saved_depths[COLUMN_COUNT]; /* 0: not saved */
};

struct path_search {
	const struct machine *machine;
	struct bytes code;
	size_t goal;
	uint8_t *seen;     /* by offset */
	GArray *branches;  /* struct path */
	GArray *returns;   /* the same, after calls. Some calls never return, so these wait. */
	struct path table; /* at the computed jump with the largest frame */
	bool has_table;
};

static bool has_frame_record(const struct machine *machine, const struct path *path)
{
	return path->fp_set && path->fp_depth && path->fp_depth == path->saved_depths[machine->fp];
}

static void note_stores(const struct machine *machine, struct path *path,
			const struct decoded_instruction *instruction)
{
	uint64_t kept = machine->preserved | column_bit(machine->link);
	int64_t depth = (int64_t)path->sp_depth - instruction->offset;

	for (size_t i = 0; i < instruction->store_count; i++, depth -= machine->word_size) {
		unsigned column = instruction->stored[i];

		if (kept & column_bit(column) && !path->saved_depths[column] && depth > 0 &&
		    depth <= path->sp_depth)
			path->saved_depths[column] = (int32_t)depth;
	}
}

/* What lies below sp has been restored. */
static void forget_popped(struct path *path)
{
	for (size_t column = 0; column < COLUMN_COUNT; column++)
		if (path->saved_depths[column] > path->sp_depth)
			path->saved_depths[column] = 0;
	path->fp_set &= path->fp_depth <= path->sp_depth;
}

/* A later move of sp may undo an earlier one, but not the frame's fixed part. */
static void track_height(struct path *path, const struct decoded_instruction *instruction)
{
	struct fp_height *height = &path->height;
	int64_t bytes = height->bytes;

	if (instruction->effect == EFFECT_SETS_FP) {
		*height = (struct fp_height){ .known = true, .exact = true };
		bytes = instruction->offset;
	} else if (instruction->effect == EFFECT_REPLACES_FP) {
		height->known = false;
	} else if (instruction->effect == EFFECT_RESETS_SP) {
		bytes = -(int64_t)instruction->offset;
	} else if (instruction->effect == EFFECT_OBSCURES_SP) {
		if (height->exact)
			path->fixed_height = height->bytes;
		bytes = path->fixed_height;
		height->exact = false;
	}
	bytes -= instruction->sp_change;
	height->known &= bytes >= 0 && bytes < LARGEST_FRAME;
	height->bytes = height->known ? (int32_t)bytes : 0;
}

static void execute(const struct machine *machine, struct path *path,
		    const struct decoded_instruction *instruction)
{
	int64_t depth = path->sp_depth;

	if (instruction->effect == EFFECT_REPLACES_FP) {
		path->fp_set = false;
	} else if (instruction->effect == EFFECT_OBSCURES_SP) {
		path->sp_known = false;
	} else if (instruction->effect == EFFECT_RESETS_SP) {
		path->sp_known = path->fp_set;
		depth = (int64_t)path->fp_depth - instruction->offset;
	}
	depth -= instruction->sp_change;
	path->sp_known &= depth >= 0 && depth < LARGEST_FRAME;
	if (!path->sp_known)
		return;

	bool shrinks = depth < path->sp_depth;

	path->sp_depth = (int32_t)depth;
	if (shrinks)
		forget_popped(path);
	note_stores(machine, path, instruction);
	if (instruction->effect == EFFECT_SETS_FP && instruction->offset >= 0) {
		path->fp_set = instruction->offset < depth;
		path->fp_depth = (int32_t)(depth - instruction->offset);
	}
}

static void postpone(const struct path_search *search, GArray *paths, const struct path *path,
		     size_t at)
{
	if (at < search->code.size && !search->seen[at] && paths->len < MOST_PATHS) {
		g_array_append_vals(paths, path, 1);
		g_array_index(paths, struct path, paths->len - 1).at = at;
	}
}

/* True if the path reaches the goal, where it then stands. */
static bool follow(struct path_search *search, struct path *path)
{
	while (path->at < search->code.size && !search->seen[path->at]) {
		struct decoded_instruction instruction = search->machine->decode((struct bytes){
			search->code.data + path->at, search->code.size - path->at });

		if (search->goal - path->at < instruction.length)
			return true;
		if (!instruction.length || instruction.flow == FLOW_RETURN ||
		    instruction.flow == FLOW_TRAP)
			break;
		search->seen[path->at] = true;
		path->at += instruction.length;
		execute(search->machine, path, &instruction);
		track_height(path, &instruction);
		if (instruction.flow == FLOW_CALL) {
			postpone(search, search->returns, path, path->at);
			break;
		}
		if (instruction.flow != FLOW_NEXT && instruction.target_form == TARGET_DIRECT) {
			postpone(search, search->branches, path,
				 path->at + (size_t)instruction.distance);
		} else if (instruction.flow == FLOW_JUMP &&
			   instruction.target_form == TARGET_COMPUTED &&
			   (!search->has_table || path->sp_depth > search->table.sp_depth)) {
			search->table = *path;
			search->has_table = true;
		}
		if (instruction.flow == FLOW_JUMP)
			break;
	}
	return false;
}

static bool follow_all(struct path_search *search, struct path *path)
{
	while (!follow(search, path)) {
		GArray *paths = search->branches->len ? search->branches : search->returns;

		if (!paths->len)
			return false;
		*path = g_array_index(paths, struct path, paths->len - 1);
		g_array_set_size(paths, paths->len - 1);
	}
	return true;
}

/* Switch cases are reached through a table. The goal's case begins after visited code. */
static bool follow_case(struct path_search *search, struct path *path)
{
	size_t start = search->goal;

	while (start > 0 && !search->seen[start])
		start--;
	for (size_t at = start; at <= search->goal;) {
		struct decoded_instruction instruction = search->machine->decode(
			(struct bytes){ search->code.data + at, search->code.size - at });

		if (!instruction.length)
			return false;
		*path = search->table;
		path->at = at;
		if (follow_all(search, path))
			return true;
		at += instruction.length;
	}
	return false;
}

static void add_saved(struct cfi_row *row, const struct path *path, uint64_t columns)
{
	for (; columns; columns &= columns - 1) {
		uint8_t column = (uint8_t)__builtin_ctzll(columns);
		int64_t depth = path->saved_depths[column];

		if (depth)
			row->rules[row->rule_count++] =
				(struct rule){ RULE_SAVED, column, .offset = (uint64_t)-depth };
	}
}

static bool make_row(struct cfi_row *row, const struct machine *machine, const struct path *path)
{
	/* The frame pointer holds also where a loop pushes, or a callee pops its arguments. */
	bool by_fp = has_frame_record(machine, path) || (path->fp_set && !path->sp_known);

	if (!by_fp && !path->sp_known)
		return false;
	row_at_entry(row, machine, 0);
	row->cfa.base = by_fp ? machine->fp : machine->sp;
	row->cfa.offset = (uint64_t)(by_fp ? path->fp_depth : path->sp_depth);
	if (machine->link != NO_COLUMN && path->saved_depths[machine->link]) {
		row->rule_count = 0;
		add_saved(row, path, column_bit(machine->link));
	}
	add_saved(row, path, column_bit(machine->fp));
	row->fp_rule = row->rule_count - 1;
	row->essential_count = row->rule_count;
	add_saved(row, path, machine->preserved & ~column_bit(machine->fp));
	row->kind = ROW_GUESSED;
	return true;
}

static bool find_path(struct path *path, const struct machine *machine, struct bytes function,
		      size_t offset)
{
	function.size = MIN(function.size, LARGEST_FUNCTION);
	if (!machine_reads_code(machine) || offset >= function.size)
		return false;

	g_autofree uint8_t *seen = g_malloc0(function.size);
	g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct path));
	g_autoptr(GArray) returns = g_array_new(false, false, sizeof(struct path));
	struct path_search search = {
		machine, function, offset, seen, branches, .returns = returns
	};

	*path = (struct path){ .sp_depth = machine->link == NO_COLUMN ? machine->word_size : 0,
			       .sp_known = true };
	return follow_all(&search, path) || (search.has_table && follow_case(&search, path));
}

bool row_from_prologue(struct cfi_row *row, const struct machine *machine, struct bytes function,
		       size_t offset)
{
	struct path path;

	return find_path(&path, machine, function, offset) && make_row(row, machine, &path);
}

struct fp_height prologue_fp_height(const struct machine *machine, struct bytes function,
				    size_t offset)
{
	struct path path;

	return find_path(&path, machine, function, offset) && path.height.known
		       ? path.height
		       : (struct fp_height){ 0 };
}

bool prologue_sets_fp(const struct machine *machine, struct bytes function, size_t within)
{
	bool saved = false;

	for (size_t at = 0; at < MIN(within, function.size);) {
		struct decoded_instruction instruction =
			machine->decode((struct bytes){ function.data + at, function.size - at });

		if (!instruction.length || instruction.effect == EFFECT_SETS_FP)
			return instruction.length && saved;
		saved |= instruction.store_count && instruction.stored[0] == machine->fp;
		at += instruction.length;
	}
	return false;
}
