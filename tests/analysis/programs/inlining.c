/* `mix` exists only as copies in `outer`, which is linked first. */
static inline __attribute__((always_inline)) unsigned mix(const volatile unsigned *value)
{
	return *value * 2654435761U; /* the inlined line */
}

unsigned outer(volatile unsigned *value);

unsigned outer(volatile unsigned *value)
{
	value[0] = mix(value + 1); /* the first call */
	value[2] = 7;
	return mix(value + 3);
}
