#include "live/timer/stack_copy.h"

#include "live/timer/mappings.h"

enum {
	DEEPEST_STACK = 64 << 20,
	FEWEST_LINKS = 16, /* that are no accident */
	WORD = sizeof(uint64_t),
};

/* Go uses the register too, for an address in its heap. */
static bool is_control_block(const struct tracee *tracee, uint64_t address)
{
	uint64_t self = 0;

	return !machine_layout.control_block_points_to_itself ||
	       (process_read(tracee->process, address, &self, sizeof self) && self == address);
}

size_t stack_copy_size(const struct tracee *tracee, const struct thread_registers *registers)
{
	const struct mappings *mappings = tracee->process->mappings;
	uint64_t sp = registers->words[machine_layout.sp];
	struct address_range stack = mappings_main_stack(mappings),
			     around = mappings_find(mappings, sp);

	if (around.end ? around.end == stack.end : sp >= stack.start && sp < stack.end)
		return MIN(stack.end - sp, DEEPEST_STACK);

	uint64_t top = registers_thread_pointer(tracee->tid, registers);

	if (top > sp &&
	    (top - sp <= USUAL_STACK_COPY || (top < around.end && is_control_block(tracee, top))))
		return MIN(top - sp, DEEPEST_STACK);
	return around.end ? MIN(around.end - sp, USUAL_STACK_COPY) : 0;
}

/* Whether a long chain of rising frame pointers leaves the copy, for not much further on. */
static bool chain_goes_on(const GString *copy, uint64_t sp, uint64_t fp)
{
	unsigned links = 0;

	for (uint64_t next; fp - sp < copy->len && copy->len - (fp - sp) >= 2 * WORD;
	     fp = next, links++) {
		memcpy(&next, copy->str + (fp - sp), sizeof next);
		if (next <= fp)
			return false;
	}
	return links >= FEWEST_LINKS && fp - sp < 2 * copy->len;
}

static bool read_up_to(const struct tracee *tracee, uint64_t sp, size_t size, GString *copy)
{
	size_t before = copy->len;

	g_string_set_size(copy, size = size / WORD * WORD);

	size_t got = process_read(tracee->process, sp + before, copy->str + before, size - before);

	g_string_truncate(copy, before + got / WORD * WORD);
	return got && copy->len == size;
}

void stack_copy_take(const struct tracee *tracee, const struct thread_registers *registers,
		     size_t size, GString *copy)
{
	uint64_t sp = registers->words[machine_layout.sp];
	uint64_t end = mappings_find(tracee->process->mappings, sp).end;
	size_t most = MIN(end - MIN(end, sp), DEEPEST_STACK);
	bool top_is_unknown = size == USUAL_STACK_COPY;

	g_string_truncate(copy, 0);
	while (read_up_to(tracee, sp, size, copy) && top_is_unknown && size < most &&
	       chain_goes_on(copy, sp, registers->words[machine_layout.fp]))
		size = MIN(2 * size, most);
}
