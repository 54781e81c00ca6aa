/* The unwinder's seed: a PLT, inlined calls and several kinds of frame, in a few kilobytes. */
int elsewhere(volatile int *numbers);
int plain(int count);
int aligned(int count);
int growing(int count);

#define TIMES_EIGHT(code) code code code code code code code code

static inline __attribute__((always_inline)) int inlined(volatile int *numbers)
{
	TIMES_EIGHT(numbers[0] += elsewhere(numbers) * numbers[1];)
	return numbers[0];
}

int plain(int count)
{
	volatile int numbers[2] = { count };

	return inlined(numbers);
}

int aligned(int count)
{
	_Alignas(64) volatile int numbers[2] = { plain(count) };

	return inlined(numbers);
}

int growing(int count)
{
	return inlined(__builtin_alloca((unsigned)count)) + aligned(count);
}
