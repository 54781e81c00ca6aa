#include "live/python/stack.h"

#include "format/script_frames.h"
#include "live/python/known_places.h"

/* These stand in stacks like functions of that file. */
#define MARKS_FILE "[python]"
#define LOCK_MARK "[waiting for the GIL]"
#define UNREADABLE_MARK "[unreadable Python frames]"
#define OUTER_MARK "[more Python frames]"

enum {
	OWNED_BY_C_STACK =
		3, /* or above: a frame that only marks where the interpreter was entered */
	LOCK_SIZE = 216,
	MOST_LINKS = 10 * MOST_PYTHON_FRAMES,
};

struct python_reader {
	struct target_memory memory;
	struct script_functions functions;
	struct python_place place;
	struct known_places *known; /* large, so made for the first stack */
	GArray *chain;              /* uint64_t */
	uint64_t unreadable; /* the mark's address, which is made before the numbers can run out */
};

struct frame_walk {
	struct python_reader *reader;
	const struct python_process *process;
	uint64_t sp;
	uint64_t frame;
	uint64_t cframe; /* up to 3.12, what the call that runs the frame has on the C stack */
};

struct python_reader *python_reader_new(enum script_finder finder, GString *out)
{
	struct python_reader *reader = g_new(struct python_reader, 1);

	script_functions_init(&reader->functions, finder, out);
	reader->place = (struct python_place){ .name = g_string_new(NULL),
					       .file = g_string_new(NULL),
					       .scratch = g_string_new(NULL) };
	reader->chain = g_array_new(false, false, sizeof(uint64_t));
	reader->known = NULL;
	reader->unreadable = 0;
	return reader;
}

void python_reader_free(struct python_reader *reader)
{
	script_functions_fini(&reader->functions);
	g_string_free(reader->place.name, true);
	g_string_free(reader->place.file, true);
	g_string_free(reader->place.scratch, true);
	g_clear_pointer(&reader->known, known_places_free);
	g_array_unref(reader->chain);
	g_free(reader);
}

static uint64_t address_of(struct python_reader *reader, const char *name, const char *file,
			   uint32_t first_line, uint32_t line)
{
	uint32_t number = script_functions_intern(&reader->functions, name, file, first_line);

	reader->memory.failed |= !number;
	return script_address(number, line);
}

static uint64_t address_of_mark(struct python_reader *reader, const char *name)
{
	return address_of(reader, name, MARKS_FILE, 0, 0);
}

static void add_word(struct python_reader *reader, uint64_t word)
{
	g_array_append_val(reader->chain, word);
}

/* From 3.13 a call of a class passes through code of this name, which tracebacks leave out too. */
static bool is_constructor_shim(const struct python_place *place)
{
	return strcmp(place->file->str, "__init__") == 0 &&
	       g_string_equal(place->name, place->file);
}

static void add_frame(const struct frame_walk *walk)
{
	struct python_reader *reader = walk->reader;
	struct python_place *place = &reader->place;
	struct python_position position =
		python_read_position(walk->process, &reader->memory, walk->frame);
	uint64_t address = 0;

	if (!reader->memory.failed && !known_places_find(reader->known, position, &address)) {
		python_read_place(walk->process, &reader->memory, position, place);
		if (!reader->memory.failed && !is_constructor_shim(place))
			address = address_of(reader, place->name->str, place->file->str,
					     place->first_line, place->line);
		if (!reader->memory.failed)
			known_places_add(reader->known, position, place, address);
	}
	if (address)
		add_word(reader, address);
}

static bool has_open_run(const struct python_reader *reader)
{
	const GArray *chain = reader->chain;

	return chain->len > 1 && is_script_address(g_array_index(chain, uint64_t, chain->len - 1));
}

/* `address` lies in the native frame that executes the run. */
static void end_run(const struct frame_walk *walk, uint64_t address)
{
	if (has_open_run(walk->reader))
		add_word(walk->reader, MIN(address - walk->sp, UINT32_MAX));
}

static uint64_t pointer(const struct frame_walk *walk, uint64_t structure, enum python_field field)
{
	return python_pointer(walk->process, &walk->reader->memory, structure, field);
}

static bool cframes_have_frames(const struct frame_walk *walk)
{
	return !walk->process->layout.at[THREAD_FRAME];
}

static unsigned entry_byte(const struct frame_walk *walk)
{
	return target_u8(&walk->reader->memory,
			 walk->frame + walk->process->layout.at[FRAME_ENTRY]);
}

/* While a call of the interpreter begins or ends, the frames and the C frames do not agree. */
static bool returns_to_caller(const struct frame_walk *walk)
{
	return pointer(walk, walk->frame, FRAME_PREVIOUS) ==
	       pointer(walk, pointer(walk, walk->cframe, CFRAME_PREVIOUS), CFRAME_FRAME);
}

/*
 * Whether the frame ends what one call of the interpreter runs. In 3.10 that is any frame that
 * executes, and in 3.11 a marked one. In both, throwing into a generator links those that wait for
 * it without such a call. Later versions put a frame of no function on the C stack.
 */
static bool is_entry(const struct frame_walk *walk, bool is_innermost)
{
	unsigned minor = walk->process->layout.minor;

	if (minor == 10)
		return entry_byte(walk) || is_innermost;
	if (minor == 11)
		return entry_byte(walk) && returns_to_caller(walk);
	return entry_byte(walk) >= OWNED_BY_C_STACK;
}

static void leave_call(struct frame_walk *walk)
{
	struct target_memory *memory = &walk->reader->memory;

	end_run(walk, walk->process->layout.minor < 12 ? walk->cframe : walk->frame);
	if (!walk->cframe)
		return;
	memory->failed |= cframes_have_frames(walk) && !returns_to_caller(walk);
	walk->cframe = pointer(walk, walk->cframe, CFRAME_PREVIOUS);
	memory->failed |= !walk->cframe;
}

/* Beyond the frames that are kept, it goes on to the end of their run, to learn its height. */
static void follow_frames(struct frame_walk *walk)
{
	struct python_reader *reader = walk->reader;
	uint64_t passed = 0; /* the frame at the last power of two, to which a cycle comes back */
	bool has_left_out = false;

	for (unsigned count = 0; walk->frame && !reader->memory.failed && count < MOST_LINKS &&
				 (count < MOST_PYTHON_FRAMES || has_open_run(reader));
	     count++) {
		bool ends_run = is_entry(walk, !count);
		bool has_function = !ends_run || walk->process->layout.minor < 12;

		if (has_function && count < MOST_PYTHON_FRAMES)
			add_frame(walk);
		has_left_out |= has_function && count >= MOST_PYTHON_FRAMES;
		if (ends_run)
			leave_call(walk);
		passed = count & (count - 1) ? passed : walk->frame;
		walk->frame = pointer(walk, walk->frame, FRAME_PREVIOUS);
		reader->memory.failed |= walk->frame == passed;
	}
	reader->memory.failed |= has_open_run(reader);
	if (!reader->memory.failed && (has_left_out || walk->frame)) {
		uint64_t mark = address_of_mark(reader, OUTER_MARK);

		/* It ends the last run. */
		g_array_insert_val(reader->chain, MAX(reader->chain->len - 1, 1), mark);
	}
}

/* False if the frames are not sound, as when one is half linked. */
static bool take_frames(struct frame_walk walk)
{
	struct python_reader *reader = walk.reader;

	g_array_set_size(reader->chain, 1);
	follow_frames(&walk);

	bool is_sound = !reader->memory.failed;

	if (!is_sound) {
		script_functions_take_back(&reader->functions);
		known_places_begin_stack(reader->known);
	}
	reader->memory.failed = false;
	return is_sound;
}

/* The stack of a call that has not begun, or has just ended, is that of its caller. */
static bool take_frames_of_caller(struct frame_walk walk)
{
	if (cframes_have_frames(&walk)) {
		walk.cframe = pointer(&walk, walk.cframe, CFRAME_PREVIOUS);
		walk.frame = pointer(&walk, walk.cframe, CFRAME_FRAME);
	} else if (walk.process->layout.minor == 10 && !entry_byte(&walk)) {
		walk.frame = pointer(&walk, walk.frame, FRAME_PREVIOUS);
	} else {
		return false;
	}
	return take_frames(walk);
}

/* The lock has a word for its interval, and then its last holder and whether it is held. */
static void find_lock_wait(const struct frame_walk *walk, uint64_t state, uint64_t futex,
			   struct python_stack *stack)
{
	const struct python_layout *layout = &walk->process->layout;
	struct target_memory *memory = &walk->reader->memory;
	uint64_t lock =
		layout->at[RUNTIME_LOCK]
			? layout->runtime + layout->at[RUNTIME_LOCK]
			: pointer(walk, pointer(walk, state, THREAD_INTERPRETER), INTERPRETER_LOCK);
	uint64_t holder_at = lock + (1 + layout->is_free_threaded) * sizeof(uint64_t);

	stack->waits_for_lock = futex - lock < LOCK_SIZE;
	if (stack->waits_for_lock && target_u32(memory, holder_at + sizeof(uint64_t)))
		stack->lock_holder =
			python_thread_id(walk->process, memory, target_u64(memory, holder_at));
	memory->failed = false;
}

struct python_stack python_read_stack(struct python_reader *reader, struct python_process *process,
				      struct python_thread thread)
{
	struct python_stack stack = { 0 };

	target_memory_begin(&reader->memory, process->memory);

	uint64_t state = python_find_thread(process, &reader->memory, thread.tid);
	struct frame_walk walk = { .reader = reader, .process = process, .sp = thread.sp };

	if (state && !reader->unreadable)
		reader->unreadable = address_of_mark(reader, UNREADABLE_MARK);
	script_functions_begin(&reader->functions);
	if (!reader->known)
		reader->known = known_places_new();
	known_places_begin_stack(reader->known);
	if (!state)
		return stack;
	if (thread.futex)
		find_lock_wait(&walk, state, thread.futex, &stack);
	walk.frame = python_thread_frame(process, &reader->memory, state);
	walk.cframe = process->layout.at[THREAD_CFRAME] ? pointer(&walk, state, THREAD_CFRAME) : 0;

	bool is_sound = take_frames(walk) || take_frames_of_caller(walk);
	GArray *chain = is_sound ? reader->chain : g_array_set_size(reader->chain, 1);
	uint64_t first = !is_sound              ? reader->unreadable
			 : stack.waits_for_lock ? address_of_mark(reader, LOCK_MARK)
						: SCRIPT_BASE;

	g_array_index(chain, uint64_t, 0) = first;
	if (chain->len > 1 || first != SCRIPT_BASE)
		stack.chain = words_of((const void *)chain->data, chain->len);
	return stack;
}

struct words python_confirm_stack(struct python_reader *reader,
				  const struct python_process *process, struct words chain)
{
	return known_places_confirm(reader->known, process, &reader->memory, &reader->place)
		       ? chain
		       : words_of(&reader->unreadable, 1);
}

void python_take_back_stack(struct python_reader *reader)
{
	script_functions_take_back(&reader->functions);
}

void sample_set_script_chain(struct sample *sample, struct words chain)
{
	sample->callchain = chain;
	if (chain.count && words_get(chain, 0) != SCRIPT_BASE)
		sample->ip = words_get(chain, 0);
}
