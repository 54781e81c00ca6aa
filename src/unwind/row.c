#include "unwind/row.h"

#include "unwind/expression.h"

#include <dwarf.h>
#include <stdlib.h>

enum column_state {
	COLUMN_UNDEFINED,
	COLUMN_UNCHANGED,
	COLUMN_RULED,
	COLUMN_UNREADABLE,
};

static struct rule register_rule(uint64_t base, uint64_t offset)
{
	return (struct rule){
		.kind = RULE_REGISTER,
		.base = (uint16_t)MIN(base, NO_COLUMN),
		.offset = offset,
	};
}

static struct rule expression_rule(enum rule_kind kind, const Dwarf_Op *ops, size_t count)
{
	struct rule rule = { .kind = kind, .op_count = (uint32_t)count, .offset = 0 };

	rule.ops = ops;
	return rule;
}

static bool read_cfa(Dwarf_Frame *state, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(state, &ops, &count) != 0 || count == 0)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx)
		*rule = register_rule(ops->number, ops->number2);
	else
		*rule = expression_rule(RULE_EXPRESSION, ops, count);
	return true;
}

/* libdw spells simple rules as expressions too, in `simple`, which does not outlive this call. */
static enum column_state read_column(Dwarf_Frame *state, unsigned column, struct rule *rule)
{
	Dwarf_Op simple[3], *ops;
	size_t count;

	if (dwarf_frame_register(state, (int)column, simple, &ops, &count) != 0)
		return COLUMN_UNREADABLE;
	if (count == 0)
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;

	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	if (ops != simple)
		*rule = expression_rule(is_value ? RULE_EXPRESSION : RULE_SAVED_EXPRESSION, ops,
					count - is_value);
	else if (ops->atom == DW_OP_regx)
		*rule = register_rule(ops->number, 0);
	else if (!is_value)
		*rule = (struct rule){ .kind = RULE_SAVED,
				       .offset = count > 1 ? ops[1].number : 0 };
	else
		return COLUMN_UNCHANGED; /* CFA + N is only ever said of sp, which gets the CFA */
	rule->column = (uint8_t)column;
	return COLUMN_RULED;
}

/*
 * libdw reports a register that the CFI does not mention as undefined unless its own list of
 * callee-saved ones has it, and that list has had mistakes. So both count as unchanged here.
 */
static bool add_rules(struct cfi_row *row, Dwarf_Frame *state, uint64_t columns)
{
	for (columns &= ~column_bit(row->rules[0].column); columns; columns &= columns - 1) {
		enum column_state found = read_column(state, (unsigned)__builtin_ctzll(columns),
						      &row->rules[row->rule_count]);

		if (found == COLUMN_UNREADABLE)
			return false;
		row->rule_count += found == COLUMN_RULED;
	}
	return true;
}

static bool is_plain(const struct cfi_row *row, const struct machine *machine)
{
	return row->kind == ROW_CALL && row->cfa.kind == RULE_REGISTER &&
	       (row->cfa.base == machine->sp || row->cfa.base == machine->fp) &&
	       (machine->link == NO_COLUMN || row->rules[0].column == machine->link) &&
	       row->essential_count == row->fp_rule + 1 && row->rules[0].kind == RULE_SAVED &&
	       row->rules[row->fp_rule].kind == RULE_SAVED;
}

static bool read_row(struct cfi_row *row, const struct machine *machine, Dwarf_Frame *state)
{
	bool signal;
	unsigned column = (unsigned)dwarf_frame_info(state, NULL, NULL, &signal);

	if (column >= COLUMN_COUNT)
		return false;

	enum column_state found = read_column(state, column, &row->rules[0]);

	if (found == COLUMN_UNDEFINED) {
		row->kind = ROW_OUTERMOST;
		return true;
	}
	if (found == COLUMN_UNREADABLE || !read_cfa(state, &row->cfa))
		return false;
	if (found == COLUMN_UNCHANGED)
		row->rules[0] = register_rule(column, 0);
	row->rules[0].column = (uint8_t)column;
	row->rule_count = 1;
	row->kind = signal ? ROW_SIGNAL : ROW_CALL;

	uint64_t fp = column_bit(machine->fp), sp = column_bit(machine->sp);
	uint64_t link = column_bit(machine->link);
	uint64_t others = signal ? (UINT64_C(1) << COLUMN_COUNT) - 1 : machine->preserved;
	bool readable = add_rules(row, state, fp);

	row->fp_rule = row->rule_count - 1;
	readable = readable && add_rules(row, state, sp | link);
	row->essential_count = row->rule_count;
	row->is_plain = is_plain(row, machine);
	return readable && add_rules(row, state, others & ~(fp | sp | link));
}

bool row_from_cfi(struct cfi_row *row, const struct machine *machine, Dwarf_CFI *cfi,
		  uint64_t address)
{
	Dwarf_Frame *state;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &state) != 0)
		return false;
	if (!read_row(row, machine, state))
		*row = (struct cfi_row){ .kind = ROW_NONE };
	free(state);
	return true;
}

bool row_outline_from_cfi(struct row_outline *outline, const struct machine *machine,
			  Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *state;
	struct rule rule;
	bool signal;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &state) != 0)
		return false;

	unsigned column = (unsigned)dwarf_frame_info(state, NULL, NULL, &signal);
	enum column_state found = read_column(state, column, &rule);
	bool usable = !signal && (found == COLUMN_UNCHANGED || found == COLUMN_RULED) &&
		      read_cfa(state, &outline->cfa);

	outline->in_register = found != COLUMN_RULED || rule.kind == RULE_REGISTER;
	outline->saves_fp = machine && read_column(state, machine->fp, &rule) == COLUMN_RULED;
	free(state);
	return usable;
}

void row_at_entry(struct cfi_row *row, const struct machine *machine, unsigned pushed_words)
{
	uint64_t word = machine->word_size;

	row->kind = ROW_CALL;
	row->rule_count = row->essential_count = 1;
	if (machine->link == NO_COLUMN) {
		row->cfa = register_rule(machine->sp, (pushed_words + 1) * word);
		row->rules[0] = (struct rule){ RULE_SAVED, machine->pc, .offset = -word };
	} else {
		row->cfa = register_rule(machine->sp, pushed_words * word);
		row->rules[0] = register_rule(machine->link, 0);
		row->rules[0].column = machine->link;
	}
}

static inline bool apply(const struct rule *rule, struct frame_state *frame, uint64_t cfa,
			 uint64_t *value)
{
	if (G_LIKELY(rule->kind == RULE_SAVED))
		return frame_read(frame, frame_word(frame, cfa + rule->offset), value);
	if (rule->kind == RULE_REGISTER) {
		if (!frame_get(frame, rule->base, value))
			return false;
		*value = frame_word(frame, *value + rule->offset);
		return true;
	}
	return expression_evaluate(rule->ops, rule->op_count, frame, cfa, value) &&
	       (rule->kind == RULE_EXPRESSION || frame_read(frame, *value, value));
}

/*
 * Compilers leave a register's rule standing after an epilogue has popped it. Its slot then lies
 * below sp, or anywhere outside the frame if it was found from the frame pointer, now popped too.
 */
static bool was_popped(const struct rule *rule, struct frame_state *frame, uint64_t cfa)
{
	uint64_t sp = frame->values[frame->machine->sp], slot;

	if (rule->kind == RULE_SAVED)
		return frame_word(frame, cfa + rule->offset) < sp;
	return rule->kind == RULE_SAVED_EXPRESSION &&
	       expression_evaluate(rule->ops, rule->op_count, frame, cfa, &slot) &&
	       (slot < sp || slot >= cfa);
}

bool row_step(const struct cfi_row *row, struct frame_state *frame, bool all_registers)
{
	const struct machine *machine = frame->machine;
	size_t count = all_registers ? row->rule_count : row->essential_count;
	uint64_t cfa, values[COLUMN_COUNT];

	if (!apply(&row->cfa, frame, 0, &cfa) || !apply(&row->rules[0], frame, cfa, &values[0]))
		return false;

	uint64_t kept = all_registers ? machine->preserved : column_bit(machine->fp);
	uint64_t recovered = 0;
	bool may_be_in_epilogue =
		frame->exact && row->kind == ROW_CALL && frame_knows(frame, machine->sp);

	/* The link register survives only a return through another, as from RISC-V's millicode. */
	kept = (kept | column_bit(machine->link)) & ~column_bit(row->rules[0].column);
	for (size_t i = 1; i < count; i++) {
		if (may_be_in_epilogue && was_popped(&row->rules[i], frame, cfa))
			continue;
		if (apply(&row->rules[i], frame, cfa, &values[i]))
			recovered |= UINT64_C(1) << i;
		else
			kept &= ~column_bit(row->rules[i].column);
	}
	frame->known &= kept;
	frame_set(frame, machine->sp, cfa);
	for (; recovered; recovered &= recovered - 1) {
		int i = __builtin_ctzll(recovered);

		frame_set(frame, row->rules[i].column, values[i]);
	}
	frame->pc = values[0];
	frame->exact = row->kind == ROW_SIGNAL;
	return true;
}
