/* A function that calls others without a frame of its own is in a chain, but its caller is not. */
#include "unwind/code.h"
#include "unwind/go_runtime.h"
#include "unwind/prologue.h"

enum {
	USUAL_PROLOGUE_SIZE = 16, /* most set the frame pointer within it */
};

/* Only the C library's start of a thread is missing above these. libstdc++ is often stripped. */
static bool has_only_libc_above(struct chain_fixer *fixer, struct site site)
{
	static const char *const names[] = { "start_thread", "__libc_start_call_main",
					     "__libc_start_main", "execute_native_thread_routine",
					     NULL };
	const char *name = code_name_at(fixer, site);

	return name ? g_strv_contains(names, name)
		    : g_str_has_prefix(model_object(fixer->model, site.object)->name, "libstdc++.");
}

static bool switches_stack(struct chain_fixer *fixer, struct site site)
{
	struct binary *binary = symbolizer_lock_binary(fixer->symbolizer, site.object);
	enum row_kind kind = go_runtime_kind(binary, site.offset);

	binary_unlock(binary);
	return kind == ROW_SWITCHES_STACK;
}

/* Only x86's unwind tables tell: elsewhere they count from sp in a function with a frame too. */
static unsigned find_frame_use(struct chain_fixer *fixer, uint64_t call)
{
	struct extent function = code_function_at(fixer, call);
	struct code code = code_read(fixer, function.start, function.size);
	struct row_outline outline;

	if (!code.machine || code.machine->link != NO_COLUMN ||
	    prologue_sets_fp(code.machine, code.bytes, MIN(call - function.start, PROLOGUE_SIZE)) ||
	    !code_call_before(fixer, call + 1).length)
		return FP_IS_OWN;
	if (!code_outline_at(fixer, call, false, &outline))
		return switches_stack(fixer, function.site) ? FP_IS_CALLERS : FP_IS_OWN;
	if (outline.cfa.kind != RULE_REGISTER || outline.cfa.base != code.machine->sp)
		return FP_IS_OWN;
	return outline.saves_fp && !has_only_libc_above(fixer, function.site) ? FP_IS_DATA
									      : FP_IS_CALLERS;
}

struct framed_code chain_fixer_find_framed_code(struct chain_fixer *fixer, uint64_t call)
{
	struct extent function = code_function_at(fixer, call);
	struct code code = code_read(fixer, function.start, function.size);
	uint64_t prologue_size = MIN(call - function.start, USUAL_PROLOGUE_SIZE);

	if (!code.machine || (code.machine->link == NO_COLUMN &&
			      !prologue_sets_fp(code.machine, code.bytes, prologue_size)))
		return (struct framed_code){ 0 };
	return (struct framed_code){ .before = call - function.start - prologue_size,
				     .from_call = function.start + function.size - call };
}

enum fp_use chain_fixer_find_fp_use(struct chain_fixer *fixer, uint64_t return_address)
{
	return code_fact(fixer, find_frame_use, return_address - 1);
}
