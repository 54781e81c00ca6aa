#include "unwind/code.h"

enum {
	POWERPC_SP = 1
};

enum link_state {
	LINK_NO_RULES,
	LINK_NO_FRAME,  /* the register leads to the caller, and the slot to the caller's caller */
	LINK_NOT_SAVED, /* there is a frame, but the slot is still stale */
	LINK_SAVED,
};

struct chain_fixer *chain_fixer_new(const struct model *model, struct symbolizer *symbolizer,
				    const struct seen_calls *seen)
{
	struct chain_fixer *fixer = g_new(struct chain_fixer, 1);

	*fixer = (struct chain_fixer){ .model = model, .symbolizer = symbolizer, .seen = seen };
	memo_init(&fixer->functions, sizeof(struct known_function));
	memo_init(&fixer->calls, sizeof(struct known_call));
	memo_init(&fixer->callers, sizeof(struct known_pair));
	memo_init(&fixer->returns, sizeof(struct known_pair));
	memo_init(&fixer->fits, sizeof(struct known_pair));
	memo_init(&fixer->facts, sizeof(struct known_fact));
	return fixer;
}

void chain_fixer_free(struct chain_fixer *fixer)
{
	memo_fini(&fixer->functions);
	memo_fini(&fixer->calls);
	memo_fini(&fixer->callers);
	memo_fini(&fixer->returns);
	memo_fini(&fixer->fits);
	memo_fini(&fixer->facts);
	g_free(fixer);
}

void chain_fixer_begin_batch(struct chain_fixer *fixer)
{
	fixer->regions = (struct region_cache){ 0 };
	memset(fixer->code, 0, sizeof fixer->code);
}

void chain_fixer_set_context(struct chain_fixer *fixer, uint32_t space, uint64_t moment)
{
	fixer->space = space;
	fixer->moment = moment;
}

static unsigned find_link_state(struct chain_fixer *fixer, uint64_t leaf)
{
	struct row_outline outline;

	if (!code_outline_at(fixer, leaf, true, &outline))
		return LINK_NO_RULES;
	if (outline.cfa.kind == RULE_REGISTER && outline.cfa.base == POWERPC_SP &&
	    outline.cfa.offset == 0)
		return LINK_NO_FRAME;
	return outline.in_register ? LINK_NOT_SAVED : LINK_SAVED;
}

void chain_fixer_fix_link(struct chain_fixer *fixer, uint64_t leaf, uint64_t *link, uint64_t *slot)
{
	enum link_state state = code_fact(fixer, find_link_state, leaf);

	/* The kernel blanks the slot in its own chains where it equals the register. */
	if (state == LINK_NOT_SAVED || (state != LINK_NO_FRAME && *link == *slot))
		*slot = 0;
	else if (state == LINK_SAVED)
		*link = 0;
	else if (*slot && extent_holds(code_function_at(fixer, leaf), *link - 1))
		*link = state == LINK_NO_FRAME ? UNKNOWN_CALLER : 0; /* left by its own last call */
}

bool is_interrupt_entry_name(const char *symbol)
{
	static const char *const prefixes[] = { "asm_exc_", "asm_sysvec_", "asm_xenpv_exc_" };
	static const char *const names[] = { "asm_common_interrupt", "asm_spurious_interrupt",
					     "asm_fred_entrypoint_kernel",
					     /* x86 before Linux 5.8 */
					     "apic_timer_interrupt", "ret_from_intr",
					     "reschedule_interrupt", "call_function_interrupt",
					     "call_function_single_interrupt", "irq_work_interrupt",
					     "page_fault", "async_page_fault",
					     /* arm64 */
					     "el1h_64_irq", "el1h_64_fiq", "el1h_64_sync",
					     "el1h_64_error", "el1_irq", "el1_sync",
					     /* RISC-V */
					     "handle_exception", "ret_from_exception", NULL };

	if (!symbol)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(symbol, prefixes[i]))
			return true;
	return g_strv_contains(names, symbol);
}

static unsigned is_interrupt_entry(struct chain_fixer *fixer, uint64_t address)
{
	struct site site;

	return code_locate(fixer, address, &site) &&
	       model_object(fixer->model, site.object)->kind == OBJECT_KERNEL &&
	       is_interrupt_entry_name(code_name_at(fixer, site));
}

bool chain_fixer_is_interrupt_entry(struct chain_fixer *fixer, uint64_t address)
{
	return code_fact(fixer, is_interrupt_entry, address);
}
