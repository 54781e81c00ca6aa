#include "live/python/process.h"

#include "base/shorten.h"
#include "live/proc/maps.h"
#include "live/proc/processes.h"

#include <unistd.h>

enum {
	MOST_IMAGES = 4,
	MOST_STATES = 1 << 14, /* of interpreters and threads together */

/* Of the tid in glibc's pthread_t. */
#ifdef __x86_64__
	PTHREAD_TID = 0x2d0,
#else
	PTHREAD_TID = 0xd0,
#endif
};

/* A program that has the interpreter linked in shows only by the modules that it loads. */
bool python_is_hinted_by(const char *path)
{
	const char *name = path_tail(path, 1);

	return g_str_has_prefix(name, "python") || g_str_has_prefix(name, "libpython") ||
	       strstr(name, ".cpython-");
}

/* Lists none unless some file hints at an interpreter. */
static size_t list_images(pid_t pid, pid_t tid, uint64_t images[MOST_IMAGES])
{
	g_autofree char *text = read_text(PROC "/%d/task/%d/maps", pid, tid);
	struct mmap_record map = { 0 };
	size_t count = 0;
	bool is_hinted = false;

	for (char *rest = text; maps_take_line(&rest, &map);) {
		is_hinted |= python_is_hinted_by(map.path);
		if (map.inode && !map.pgoff && count < MOST_IMAGES &&
		    (!count || g_str_has_prefix(path_tail(map.path, 1), "libpython")))
			images[count++] = map.start;
	}
	return is_hinted ? count : 0;
}

bool python_process_is_hinted(pid_t pid)
{
	return list_images(pid, pid, (uint64_t[MOST_IMAGES]){ 0 });
}

enum python_kind python_process_open(pid_t pid, pid_t tid, struct python_process **process)
{
	uint64_t images[MOST_IMAGES];
	size_t count = list_images(pid, tid, images);
	int file = count ? task_file_open(pid, tid, "mem") : -1;

	if (file < 0)
		return count ? PYTHON_REFUSED : PYTHON_ABSENT;

	g_autofree struct target_memory *memory = g_new(struct target_memory, 1);
	struct python_layout layout;

	target_memory_begin(memory, file);

	enum python_kind kind = python_layout_find(memory, images, count, &layout);

	if (kind != PYTHON_KNOWN) {
		close(file);
		return kind;
	}
	*process = g_new(struct python_process, 1);
	**process = (struct python_process){ .memory = file, .layout = layout };
	return kind;
}

void python_process_free(struct python_process *process)
{
	close(process->memory);
	g_free(process);
}

bool python_process_check(const struct python_process *process, bool *has_started)
{
	uint64_t first = 0,
		 address = process->layout.runtime + process->layout.at[RUNTIME_INTERPRETERS];
	bool lives = pread(process->memory, &first, sizeof first, (off_t)address) == sizeof first;

	*has_started = first;
	return lives;
}

pid_t python_thread_id(const struct python_process *process, struct target_memory *memory,
		       uint64_t state)
{
	uint64_t id = python_pointer(process, memory, state, THREAD_ID);

	return (pid_t)(process->layout.minor == 10 ? target_u32(memory, id + PTHREAD_TID) : id);
}

uint64_t python_thread_frame(const struct python_process *process, struct target_memory *memory,
			     uint64_t state)
{
	return process->layout.at[THREAD_FRAME]
		       ? python_pointer(process, memory, state, THREAD_FRAME)
		       : python_pointer(process, memory,
					python_pointer(process, memory, state, THREAD_CFRAME),
					CFRAME_FRAME);
}

/* Other threads go on, so a state may be freed while it is read. That is no failure of ours. */
static bool is_state_of(const struct python_process *process, struct target_memory *memory,
			uint64_t state, pid_t tid)
{
	bool fits = state && python_thread_id(process, memory, state) == tid &&
		    python_thread_frame(process, memory, state);

	memory->failed = false;
	return fits;
}

/* It notes the other threads on its way. */
static uint64_t search_threads(struct python_process *process, struct target_memory *memory,
			       pid_t tid)
{
	unsigned steps = 0;

	for (uint64_t interpreter =
		     python_pointer(process, memory, process->layout.runtime, RUNTIME_INTERPRETERS);
	     interpreter && steps++ < MOST_STATES;
	     interpreter = python_pointer(process, memory, interpreter, INTERPRETER_NEXT)) {
		for (uint64_t state =
			     python_pointer(process, memory, interpreter, INTERPRETER_THREADS);
		     state && steps++ < MOST_STATES;
		     state = python_pointer(process, memory, state, THREAD_NEXT)) {
			process->thread_states[(uint32_t)python_thread_id(process, memory, state) %
					       THREAD_SLOTS] = state;
			if (is_state_of(process, memory, state, tid))
				return state;
		}
	}
	memory->failed = false;
	return 0;
}

uint64_t python_find_thread(struct python_process *process, struct target_memory *memory, pid_t tid)
{
	uint64_t known = process->thread_states[(uint32_t)tid % THREAD_SLOTS];

	return is_state_of(process, memory, known, tid) ? known
							: search_threads(process, memory, tid);
}
