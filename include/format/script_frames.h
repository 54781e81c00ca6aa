/*
 * The frames of an interpreted language stand in call chains like any others. Each has an address
 * at which no code can lie, made of its function's number and its line. A record of our own
 * (format/own_records.h) names each number before a sample uses it.
 *
 * A sample that is still to be unwound lists them in its call chain, which then holds nothing else.
 * The first word is SCRIPT_BASE, or else a frame that stands in front of the sampled instruction
 * and is the sample's ip. Runs of frames follow, innermost first. After each comes a height: how
 * far above the stack pointer the native frame lies that executes the run.
 */
#pragma once

#include "format/cursor.h"

#define SCRIPT_BASE UINT64_C(0x5059000000000000) /* "PY" */

enum {
	SCRIPT_LINE_BITS = 20,
	SCRIPT_NUMBER_BITS = 21,
	SCRIPT_LINE_LIMIT = 1 << SCRIPT_LINE_BITS,
	SCRIPT_NUMBER_LIMIT = 1 << SCRIPT_NUMBER_BITS, /* no function has the number 0 */
};

static inline bool is_script_address(uint64_t address)
{
	return !((address - SCRIPT_BASE) >> (SCRIPT_NUMBER_BITS + SCRIPT_LINE_BITS));
}

static inline uint64_t script_address(uint32_t number, uint32_t line)
{
	return SCRIPT_BASE + ((uint64_t)number << SCRIPT_LINE_BITS) + line;
}

static inline uint32_t script_number(uint64_t address)
{
	return (uint32_t)((address - SCRIPT_BASE) >> SCRIPT_LINE_BITS);
}

static inline bool chain_has_script_frame(struct words chain)
{
	for (size_t i = 0; i < chain.count; i++)
		if (is_script_address(words_get(chain, i)))
			return true;
	return false;
}
