/*
 * Calls functions with all kinds of frames in a seeded order, and stops at each dead end. Nothing
 * clears their unused space, so it holds the frames of earlier calls.
 */
#include "capture.h"

#include <stdio.h>

enum {
	WALKS = 200,
	KINDS = 9,
	FIXED_KINDS = 2,
};

/* No function is entered twice, since a stale recursion can look exactly like a live one. */
#define GO_ON(used) \
	do { \
		unsigned kind = draw(kinds), next = (used) | 1U << kind; \
		if (next == (used)) \
			trap(); \
		else if (kind == 0) \
			fixed(next); \
		else if (kind == 1) \
			small(next); \
		else if (kind == 2) \
			allocating(next); \
		else if (kind == 3) \
			aligned(next); \
		else if (kind == 4) \
			aligned_and_variable(next); \
		else if (kind == 5) \
			sometimes_allocating(next); \
		else if (kind == 6) \
			with_cold_part(next); \
		else if (kind == 7) \
			jumping(next); \
		else \
			by_pointer(next); \
		USE(0); \
	} while (0)

typedef void room_fn(unsigned used);

static room_fn fixed, small, jumping, allocating, aligned, aligned_and_variable,
	sometimes_allocating, with_cold_part, formatting;
static room_fn *volatile by_pointer = formatting;
static unsigned seed = 1, kinds;

KEEP static unsigned draw(unsigned limit)
{
	seed = seed * 1103515245 + 12345;
	return (seed >> 16) % limit;
}

/* Like a system call's wrapper, it saves no register. */
KEEP __attribute__((optimize("O2", "omit-frame-pointer"))) static void trap(void)
{
	__asm__ volatile(TRAP);
}

KEEP static void fixed(unsigned used)
{
	char unused[300];

	USE(unused);
	GO_ON(used);
}

KEEP static void small(unsigned used)
{
	GO_ON(used);
}

KEEP static void jumped_to(unsigned used)
{
	char variable[1 + draw(500)];

	USE(variable);
	GO_ON(used);
}

KEEP static void jumping(unsigned used)
{
	jumped_to(used);
}

KEEP static void allocating(unsigned used)
{
	USE(__builtin_alloca(1 + draw(1000)));
	GO_ON(used);
}

KEEP static void aligned(unsigned used)
{
	_Alignas(64) char unused[128];

	USE(unused);
	GO_ON(used);
}

KEEP static void aligned_and_variable(unsigned used)
{
	_Alignas(64) char unused[64];
	char variable[1 + draw(500)];

	USE(unused);
	USE(variable);
	GO_ON(used);
}

KEEP static void sometimes_allocating(unsigned used)
{
	if (draw(2))
		USE(__builtin_alloca(1 + draw(500)));
	GO_ON(used);
}

KEEP __attribute__((cold)) static void rarely(void)
{
	USE(0);
}

KEEP static void with_cold_part(unsigned used)
{
	char unused[100];

	USE(unused);
	if (draw(4)) {
		rarely();
		GO_ON(used);
	}
	USE(unused);
}

KEEP static void formatting(unsigned used)
{
	USE(__builtin_alloca(snprintf(NULL, 0, "%u", used) + draw(2000)));
	GO_ON(used);
}

void wander(bool only_fixed_frames)
{
	kinds = only_fixed_frames ? FIXED_KINDS : KINDS;
	for (int i = 0; i < WALKS; i++)
		GO_ON(0);
}
