/* Built with frame pointers and without unwind tables. */
#include "capture.h"

/* Also copied to anonymous memory, as a JIT would put it there. */
KEEP __attribute__((section("copied"))) void framed(void (*next)(void))
{
	char locals[40];

	USE(locals);
	next();
	USE(locals);
}

KEEP static void nothing(void)
{
}

KEEP void framed_leaf(void)
{
	nothing();
	__asm__ volatile(TRAP);
}

KEEP __attribute__((optimize("omit-frame-pointer"))) void frameless(void)
{
	__asm__ volatile(TRAP);
}
