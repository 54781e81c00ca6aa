/* Unwinds a frame that has no call frame information. */
#include "unwind/walk.h"

/* Distances from a signal trampoline's sp, the same on AArch64 and RISC-V. */
enum {
	UCONTEXT_FLAGS = 128,
	UCONTEXT_LINK = 136,
	ALTERNATE_STACK_START = 144,
	ALTERNATE_STACK_SIZE = 160,
	LARGEST_SIGNAL_FRAME = 256 * 1024,
	SAVED_COLUMNS = 32,
};

/* Whether the stack looks as the kernel leaves it for a handler. */
static bool is_signal_frame(struct frame_state *frame, uint64_t sp, uint64_t interrupted_sp)
{
	uint64_t flags, link, start, size;

	return frame_read(frame, sp + UCONTEXT_FLAGS, &flags) && flags == 0 &&
	       frame_read(frame, sp + UCONTEXT_LINK, &link) && link == 0 &&
	       frame_read(frame, sp + ALTERNATE_STACK_START, &start) &&
	       frame_read(frame, sp + ALTERNATE_STACK_SIZE, &size) &&
	       (interrupted_sp - sp - 1 < LARGEST_SIGNAL_FRAME ||
		(sp - start < size && size < UINT32_MAX));
}

bool walk_step_over_signal(struct stack_walk *walk)
{
	struct frame_state caller = walk->frame;
	const struct machine *machine = caller.machine;
	const struct signal_layout *layout = machine->signal_layout;
	uint64_t sp, value;
	struct site site;

	if (!layout || !frame_get(&caller, machine->sp, &sp))
		return false;
	for (unsigned column = 0; column < SAVED_COLUMNS; column++) {
		if (!frame_read(&caller, sp + layout->registers + column * sizeof value, &value))
			return false;
		frame_set(&caller, column, value);
	}
	caller.exact = true;
	if (!is_signal_frame(&caller, sp, caller.values[machine->sp]) ||
	    !frame_read(&caller, sp + layout->pc, &caller.pc) ||
	    !walk_locate_caller(walk, &caller.pc, true, &site))
		return false;
	walk->frame = caller;
	return true;
}

/* A stack can be executable, and is full of pointers into itself. */
static bool may_be_return(struct stack_walk *walk, struct frame_state *frame)
{
	struct site site;

	return frame->pc - frame->stack.start >= frame->stack.size + UINT16_MAX &&
	       walk_locate_caller(walk, &frame->pc, false, &site) &&
	       sites_may_be_call(walk->unwinder->sites, site);
}

/*
 * A value far outside the dump is probably no frame pointer. Only one close to it counts as a dump
 * that is too short.
 */
static bool step_by_frame_pointer(struct stack_walk *walk, struct frame_state *frame)
{
	const struct machine *machine = frame->machine;
	const struct frame_record *record = machine->frame_record;
	uint64_t fp, saved_fp;

	if (!frame_get(frame, machine->fp, &fp))
		return false;

	uint64_t lowest = fp + (uint64_t)record->saved_fp;

	if (fp % machine->word_size || lowest < walk->lowest_sp ||
	    lowest - frame->stack.start > frame->stack.size + UINT16_MAX)
		return frame_fail(frame, UNWIND_NO_RULES);
	if (!frame_read(frame, lowest, &saved_fp) ||
	    !frame_read(frame, fp + (uint64_t)record->return_address, &frame->pc))
		return false;
	if (!may_be_return(walk, frame))
		return frame_fail(frame, UNWIND_NO_RULES);
	frame->exact = false;
	frame->known = 0;
	frame_set(frame, machine->fp, saved_fp);
	frame_set(frame, machine->sp, fp + (uint64_t)record->caller_sp);
	if (!record->gives_sp)
		frame->known &= ~column_bit(machine->sp);
	return true;
}

/* For a function without a frame: its return address is where a call to it left it. */
static bool step_from_entry(struct stack_walk *walk, struct frame_state *frame, struct site callee)
{
	const struct machine *machine = frame->machine;
	struct cfi_row row = { 0 };
	struct site site;

	row_at_entry(&row, machine, 0);
	if (!frame->exact || !row_step(&row, frame, walk->all_registers) ||
	    !walk_locate_caller(walk, &frame->pc, false, &site) ||
	    !sites_call_into(walk->unwinder->sites, site, callee))
		return false;

	/* The link register does not tell whether the function has moved sp. */
	if (machine->link != NO_COLUMN)
		frame->known &= ~column_bit(machine->sp);
	return true;
}

static bool step_by_guessed_row(struct stack_walk *walk, struct frame_state *frame,
				const struct cfi_row *row)
{
	return row_step(row, frame, walk->all_registers) && may_be_return(walk, frame);
}

bool walk_step_without_rules(struct stack_walk *walk, struct site site, const struct cfi_row *row)
{
	if (!walk->frame.machine->frame_record)
		return frame_fail(&walk->frame, UNWIND_NO_RULES);

	if (row->kind == ROW_GUESSED && !frame_knows(&walk->frame, walk->frame.machine->sp))
		walk_recover_sp(walk, row);

	struct frame_state framed = walk->frame, guessed = walk->frame;
	bool has_record = step_by_frame_pointer(walk, &framed);
	bool has_guess = row->kind == ROW_GUESSED ? step_by_guessed_row(walk, &guessed, row)
						  : step_from_entry(walk, &guessed, site);

	/* If both lead to one caller, the function has made a frame that the guess may not know of.
	 */
	if (has_guess && (!has_record || framed.pc != guessed.pc || row->fp_rule)) {
		walk->frame = guessed;
		return true;
	}
	if (has_record) {
		walk->frame = framed;
		return true;
	}
	walk->frame.missed_register |= framed.missed_register;
	if (row->kind == ROW_GUESSED && guessed.failure == UNWIND_STACK_SHORT)
		return frame_fail(&walk->frame, guessed.failure);
	return frame_fail(&walk->frame, framed.failure);
}

void walk_recover_sp(struct stack_walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;
	const struct machine *machine = frame->machine;
	const struct rule *fp_rule = &row->rules[row->fp_rule], *return_rule = &row->rules[0];
	uint64_t fp;

	if (!row->fp_rule || fp_rule->kind != RULE_SAVED || return_rule->kind != RULE_SAVED ||
	    return_rule->offset != fp_rule->offset + machine->word_size ||
	    row->cfa.kind != RULE_REGISTER || row->cfa.base != machine->sp ||
	    !frame_get(frame, machine->fp, &fp))
		return;

	uint64_t sp = fp - fp_rule->offset - row->cfa.offset;

	if (sp >= walk->lowest_sp)
		frame_set(frame, machine->sp, sp);
}
