#include "analysis/code_kind.h"

bool is_shared_library(const struct object *object)
{
	return g_str_has_suffix(object->name, ".so") || strstr(object->name, ".so.");
}

enum code_kind code_kind_of(const struct function *function)
{
	const struct object *object = function->object;

	if (function->inlined)
		return CODE_INLINED;
	if (object_in_kernel(object))
		return CODE_KERNEL;
	if (object->kind == OBJECT_UNKNOWN)
		return CODE_UNKNOWN;
	/* perf inject --jit makes a library of each generated function. */
	if (object_is_of_jit(object) || g_str_has_prefix(object->name, "jitted-"))
		return CODE_JIT;
	if (object->kind == OBJECT_VDSO || is_shared_library(object))
		return CODE_LIBRARY;
	return CODE_USER;
}

const char *code_kind_name(enum code_kind kind)
{
	static const char *const names[CODE_KIND_COUNT] = {
		[CODE_USER] = "user", [CODE_LIBRARY] = "library", [CODE_KERNEL] = "kernel",
		[CODE_JIT] = "JIT",   [CODE_INLINED] = "inlined", [CODE_UNKNOWN] = "unknown",
	};

	return names[kind];
}
