#include "live/kernel/sizes.h"

#include "live/sampler.h"
#include "live/sampling_words.h"

enum {
	CPUS_AT_FULL_RATE = 64,
	ALL_RINGS_SIZE = 256 << 20,
	LARGEST_RING = 32 << 20,
	PLAIN_RING = 512 << 10,
	PLAIN_SAMPLE = 512, /* without its copy */

	/* A ring holds so many milliseconds of samples: if it can, and at least. */
	WANTED_MS = 120,
	NEEDED_MS = 30,
	FEWEST_SAMPLES = 8,
	SMALLEST_USUAL_COPY = 8192,
};

unsigned default_frequency(unsigned cpus)
{
	unsigned frequency = USUAL_FREQUENCY;

	for (; cpus > CPUS_AT_FULL_RATE; cpus = (cpus + 1) / 2)
		frequency /= 2;
	return MAX(frequency, 1);
}

static uint32_t wanted_copy_size(struct sampling_load load)
{
	return !load.copies_stacks ? 0
	       : load.copy_size    ? load.copy_size
	       : load.has_bursts   ? USUAL_COPY
				   : LARGEST_COPY;
}

size_t wanted_ring_size(struct sampling_load load)
{
	uint64_t needed = (uint64_t)load.frequency * WANTED_MS / 1000 *
			  (wanted_copy_size(load) + PLAIN_SAMPLE);
	size_t size = PLAIN_RING;

	while ((load.has_bursts || size < needed) && 2 * size <= LARGEST_RING &&
	       2 * size <= ALL_RINGS_SIZE / load.cpus)
		size *= 2;
	return size;
}

/* A sample takes the whole size in the ring, however little stack there is. */
uint32_t copy_size_for(struct sampling_load load, size_t ring_size)
{
	uint64_t lasting = (uint64_t)ring_size * 1000 / NEEDED_MS / load.frequency;
	uint64_t size = MIN(wanted_copy_size(load), ring_size / FEWEST_SAMPLES);

	if (!load.copy_size && size > lasting)
		size = MIN(size,
			   MAX(UINT64_C(1) << (g_bit_storage(lasting) - 1), SMALLEST_USUAL_COPY));
	return (uint32_t)size;
}
