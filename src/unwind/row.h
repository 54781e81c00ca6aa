/*
 * A row of call frame information: how to get from a frame to its caller's at one instruction. Few
 * rows are distinct, so they are interned and hold no uninitialised bytes.
 *
 * The rules that are enough for nearly every stack come first: the return address, the stack
 * pointer and the frame pointer. The others matter only where some frame's rules name them.
 */
#pragma once

#include "unwind/frame.h"

#include <elfutils/libdw.h>

enum rule_kind {
	RULE_SAVED,            /* stored at the CFA plus `offset` */
	RULE_REGISTER,         /* the value of `base` plus `offset` */
	RULE_SAVED_EXPRESSION, /* stored where the expression says */
	RULE_EXPRESSION,       /* the expression's value */
};

struct rule {
	uint8_t kind;
	uint8_t column; /* what the rule recovers */
	uint16_t base;
	uint32_t op_count;
	union {
		uint64_t offset;
		const Dwarf_Op *ops; /* owned by the Dwarf_CFI */
	};
};

enum row_kind {
	ROW_CALL,
	ROW_SIGNAL,         /* the caller was interrupted */
	ROW_OUTERMOST,      /* there is no caller */
	ROW_BEGINS_STACK,   /* there is no caller, but this is not the thread's top */
	ROW_SWITCHES_STACK, /* the caller lies on another stack, to which only the frame pointer
			       leads */
	ROW_GUESSED,        /* as ROW_CALL, but derived from the instructions */
	ROW_NONE,           /* the code has no rules */
	ROW_NO_FILE,
};

struct cfi_row {
	uint16_t kind;
	uint8_t essential_count, rule_count;
	uint16_t fp_rule; /* its index; 0 if the frame pointer has none */

	/* The CFA is sp or fp plus a constant, and the other essential rules are RULE_SAVED. */
	uint16_t is_plain;
	struct rule cfa;
	struct rule rules[COLUMN_COUNT]; /* the first is the return address */
};

/* These fill a zeroed row. */
bool row_from_cfi(struct cfi_row *row, const struct machine *machine, Dwarf_CFI *cfi,
		  uint64_t address);

/* A part of a row: the CFA and the return address, which may be in any column. */
struct row_outline {
	struct rule cfa;
	bool in_register; /* the return address; else it is in memory */
	bool saves_fp;
};

/* False also for the outermost frame and a signal's. */
bool row_outline_from_cfi(struct row_outline *outline, const struct machine *machine,
			  Dwarf_CFI *cfi, uint64_t address);

/* For code that has done nothing to its frame since the call but push some words. */
void row_at_entry(struct cfi_row *row, const struct machine *machine, unsigned pushed_words);

/* Turns a frame into its caller's. A register that is not recovered becomes unknown. */
bool row_step(const struct cfi_row *row, struct frame_state *frame, bool all_registers);
