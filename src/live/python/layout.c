#include "live/python/layout.h"

#include "live/python/exports.h"

#include <string.h>

enum {
	OLDEST_MINOR = 10,
	FIRST_WITH_OFFSETS = 13,
	NEWEST_MINOR = 15,
	RELEASE_CANDIDATE = 0xc, /* structures change until then */
	FREE_THREADED_WORD = 2,
	LARGEST_OFFSET = 1 << 20,
};

/*
 * A column for each version from 3.10. From 3.13 the interpreter lists its offsets at the start of
 * _PyRuntime, and this has the number of each one's word there.
 */
static const uint16_t fields[PYTHON_FIELD_COUNT][NEWEST_MINOR - OLDEST_MINOR + 1] = {
	[RUNTIME_INTERPRETERS] = { 32, 40, 40, 5, 5, 5 },
	[RUNTIME_LOCK] = { 352, 360, 0, 0, 0, 0 },
	[INTERPRETER_NEXT] = { 0, 0, 0, 8, 8, 8 },
	[INTERPRETER_THREADS] = { 8, 16, 72, 9, 9, 9 },
	[INTERPRETER_LOCK] = { 0, 0, 384, 14, 15, 15 },
	[THREAD_NEXT] = { 8, 8, 8, 21, 24, 24 },
	[THREAD_INTERPRETER] = { 16, 16, 16, 22, 25, 25 },
	[THREAD_ID] = { 176, 160, 144, 25, 28, 31 },
	[THREAD_FRAME] = { 24, 0, 0, 23, 26, 26 },
	[THREAD_CFRAME] = { 48, 56, 56, 0, 0, 0 },
	[CFRAME_PREVIOUS] = { 8, 16, 8, 0, 0, 0 },
	[CFRAME_FRAME] = { 0, 8, 0, 0, 0, 0 },
	[FRAME_PREVIOUS] = { 24, 48, 8, 29, 32, 40 },
	[FRAME_CODE] = { 32, 32, 0, 30, 33, 41 },
	[FRAME_INSTRUCTION] = { 96, 56, 56, 31, 34, 42 },
	[FRAME_ENTRY] = { 83, 68, 70, 33, 36, 44 },
	[FRAME_COPY_INDEX] = { 0, 0, 0, 0, 38, 46 },
	[CODE_FILE] = { 104, 112, 112, 35, 40, 48 },
	[CODE_NAME] = { 112, 128, 128, 37, 42, 50 },
	[CODE_LINES] = { 120, 136, 136, 38, 43, 51 },
	[CODE_FIRST_LINE] = { 40, 72, 68, 39, 44, 52 },
	[CODE_INSTRUCTIONS] = { 0, 184, 192, 43, 48, 56 },
	[CODE_COPIES] = { 0, 0, 0, 0, 49, 57 },
	[OBJECT_TYPE] = { 8, 8, 8, 45, 51, 59 },
	[BYTES_SIZE] = { 16, 16, 16, 65, 75, 87 },
	[BYTES_DATA] = { 32, 32, 32, 66, 76, 88 },
	[STRING_STATE] = { 32, 32, 32, 68, 78, 90 },
	[STRING_LENGTH] = { 16, 16, 16, 69, 79, 91 },
	[STRING_ASCII_DATA] = { 48, 48, 40, 70, 80, 92 },
};

/* The first definition counts, as it does for the dynamic linker. */
static uint64_t find_symbol(struct target_memory *memory, const uint64_t *images, size_t count,
			    const char *name)
{
	uint64_t address = 0;

	for (size_t i = 0; i < count && !address; i++)
		address = exports_find(memory, images[i], name);
	return address;
}

/* 0 for a version that is not a known one. Py_Version came with 3.11, and Py_NewRef with 3.10. */
static unsigned find_minor(struct target_memory *memory, const uint64_t *images, size_t count)
{
	uint64_t address = find_symbol(memory, images, count, "Py_Version");

	if (!address)
		return find_symbol(memory, images, count, "Py_NewRef") ? OLDEST_MINOR : 0;

	uint64_t version = target_u64(memory, address);
	unsigned minor = version >> 16 & 0xff;

	return version >> 24 == 3 && minor > OLDEST_MINOR && minor <= NEWEST_MINOR &&
			       (version >> 4 & 0xf) >= RELEASE_CANDIDATE
		       ? minor
		       : 0;
}

static bool read_offsets(struct target_memory *memory, struct python_layout *layout)
{
	static const char wanted[sizeof(uint64_t)] = { 'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y' };
	char cookie[sizeof wanted];
	bool is_sane = true;

	target_read(memory, layout->runtime, cookie, sizeof cookie);
	layout->is_free_threaded =
		target_u64(memory, layout->runtime + FREE_THREADED_WORD * sizeof(uint64_t));
	for (size_t i = 0; i < PYTHON_FIELD_COUNT; i++) {
		uint64_t offset =
			layout->at[i] ? target_u64(memory,
						   layout->runtime + layout->at[i] * sizeof offset)
				      : 0;

		is_sane &= offset < LARGEST_OFFSET;
		layout->at[i] = (uint32_t)offset;
	}
	return is_sane && memcmp(cookie, wanted, sizeof cookie) == 0;
}

enum python_kind python_layout_find(struct target_memory *memory, const uint64_t *images,
				    size_t count, struct python_layout *layout)
{
	*layout = (struct python_layout){ .code_type = find_symbol(memory, images, count,
								   "PyCode_Type") };
	if (!layout->code_type)
		return PYTHON_ABSENT;
	layout->runtime = find_symbol(memory, images, count, "_PyRuntime");
	layout->minor = find_minor(memory, images, count);
	if (!layout->runtime || !layout->minor)
		return memory->failed ? PYTHON_ABSENT : PYTHON_UNKNOWN;
	for (size_t i = 0; i < PYTHON_FIELD_COUNT; i++)
		layout->at[i] = fields[i][layout->minor - OLDEST_MINOR];
	if (layout->minor < FIRST_WITH_OFFSETS || read_offsets(memory, layout))
		return PYTHON_KNOWN;
	return memory->failed ? PYTHON_ABSENT : PYTHON_UNKNOWN;
}
