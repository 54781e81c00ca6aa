/* Where a 64-bit CPython keeps what tells a thread's stack. */
#pragma once

#include "live/python/memory.h"

/* Each is the offset of a field in the structure that it is named for first. */
enum python_field {
	RUNTIME_INTERPRETERS,
	RUNTIME_LOCK, /* up to 3.11 */
	INTERPRETER_NEXT,
	INTERPRETER_THREADS,
	INTERPRETER_LOCK, /* from 3.12 */
	THREAD_NEXT,
	THREAD_INTERPRETER,
	THREAD_ID,     /* in 3.10 a pthread_t, and later a tid */
	THREAD_FRAME,  /* but for 3.11 and 3.12, where the C frame has it */
	THREAD_CFRAME, /* up to 3.12 */
	CFRAME_PREVIOUS,
	CFRAME_FRAME,
	FRAME_PREVIOUS,
	FRAME_CODE,
	FRAME_INSTRUCTION, /* in 3.10 an index, and later a pointer */
	FRAME_ENTRY, /* a byte: in 3.10 the top one of its depth, in 3.11 a flag, later its owner */
	FRAME_COPY_INDEX, /* of a thread's own copy of the bytecode; 0 where there are none */
	CODE_FILE,
	CODE_NAME,
	CODE_LINES,
	CODE_FIRST_LINE,
	CODE_INSTRUCTIONS,
	CODE_COPIES,
	OBJECT_TYPE,
	BYTES_SIZE,
	BYTES_DATA,
	STRING_STATE,
	STRING_LENGTH,
	STRING_ASCII_DATA,
	PYTHON_FIELD_COUNT,
};

struct python_layout {
	unsigned minor;
	bool is_free_threaded;
	uint64_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
	uint32_t at[PYTHON_FIELD_COUNT];
};

enum python_kind {
	PYTHON_ABSENT,
	PYTHON_UNKNOWN, /* a version that has no layout here */
	PYTHON_REFUSED, /* its memory may not be read */
	PYTHON_KNOWN,
};

/* `images` are where files begin that may hold the interpreter, the program's first. */
enum python_kind python_layout_find(struct target_memory *memory, const uint64_t *images,
				    size_t count, struct python_layout *layout);
