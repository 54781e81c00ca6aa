/*
 * An object is something that gets mapped: a file, the kernel, a process's generated code. Code is
 * identified by (object, offset), which processes share whatever their load addresses are.
 */
#pragma once

#include "format/record.h"

/* Each kind says what its offsets mean. */
enum object_kind {
	OBJECT_UNKNOWN, /* no mapping; the offset is 0, or one of those below */
	OBJECT_FILE,    /* file offset */
	OBJECT_VDSO,    /* offset in the image */
	OBJECT_MEMORY,  /* run-time address: anonymous memory, heap and stack of one process */
	OBJECT_JITDUMP, /* offset of the code's bytes in the jitdump file */
	OBJECT_SCRIPT,  /* of a source file: see model/scripts.h */
	OBJECT_KERNEL,  /* run-time address */
	OBJECT_MODULE,  /* distance from the start of the module's mapping */
	OBJECT_KSYMBOL, /* distance from the start of one BPF program or trampoline */
};

/* Every model has this object, of kind OBJECT_UNKNOWN. */
enum {
	UNKNOWN_OBJECT = 0
};

/* Its offsets that have names. See also base/placeholders.h. */
enum {
	MISSING_FRAME_OFFSET = 1, /* a caller that a stack is known to lack */
	NOT_SAMPLED_OFFSET,
	NO_STACK_OFFSET,
	RUNNABLE_OFFSET,
};

struct object {
	enum object_kind kind;
	uint32_t id;
	const char *path; /* as recorded, without " (deleted)"; for a ksymbol, its name */
	const char *name; /* "libc.so.6", "[kernel.kallsyms]", "[ext4]", "[JIT] tid 7" */
	uint64_t device, inode, inode_generation; /* 0 where not recorded */
	struct build_id build_id;
	bool id_by_path;  /* the ID is from the table, which perf fills afterwards, by path */
	bool shares_path; /* a file on another device, or another jitdump, has this path too */
	bool deleted;
	bool executable; /* some mapping of it is */
	bool guest;
	bool injected; /* `perf inject --jit` made it, after the recording */

	/* Of generated code: the parent's, in a forked child. Else UNKNOWN_OBJECT. */
	uint32_t forked_from;

	/* Who mapped it first, and when. Not set for the kernel's objects. */
	uint32_t pid, space;
	uint64_t moment, position;

	/*
	 * Its first executable mapping, or else its first. For the kernel, pgoff is the run-time
	 * address of the symbol that follows the closing bracket in the path.
	 */
	uint64_t start, length, pgoff;
};

/* The recorder was not allowed to see where the kernel lies. */
static inline bool object_is_hidden_kernel(const struct object *object)
{
	return object->kind == OBJECT_KERNEL && !object->start && !object->pgoff;
}

/* That of a 32-bit process, which has another image under the same name. */
static inline bool object_is_low_vdso(const struct object *object)
{
	return object->kind == OBJECT_VDSO && object->start <= UINT32_MAX;
}

static inline bool object_is_of_jit(const struct object *object)
{
	return object->kind == OBJECT_MEMORY || object->kind == OBJECT_JITDUMP;
}

static inline bool object_in_kernel(const struct object *object)
{
	return object->kind >= OBJECT_KERNEL;
}

/* Whether it is a Python interpreter and nothing else, unlike a program that embeds one. */
static inline bool object_is_interpreter(const struct object *object)
{
	return object->kind == OBJECT_FILE &&
	       (strcmp(object->name, "python") == 0 || g_str_has_prefix(object->name, "python3") ||
		g_str_has_prefix(object->name, "libpython3"));
}
