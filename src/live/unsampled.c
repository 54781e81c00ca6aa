#include "live/unsampled.h"

#include "base/placeholders.h"

enum {
	/* Every run misses a sample or two at its ends. So few are within any noise. */
	FEWEST_SAMPLES = 5
};

void placeholder_add(GString *out, const struct attr *attrs, struct origin origin, uint64_t address,
		     uint64_t period)
{
	origin.id = origin.attr + 1;
	(void)!record_encode(
		&attrs[origin.attr],
		&(struct record_body){
			.type = PERF_RECORD_SAMPLE,
			.misc = PERF_RECORD_MISC_USER,
			.sample = { .origin = origin, .ip = address, .period = period } },
		(struct packer){ .out = out });
}

static void name_thread(GString *out, const struct attr *attrs, struct origin origin)
{
	(void)!record_encode(attrs,
			     &(struct record_body){ .type = PERF_RECORD_COMM,
						    .origin = origin,
						    .comm = { .pid = origin.pid,
							      .tid = origin.tid,
							      .name = NOT_SAMPLED_NAME } },
			     (struct packer){ .out = out });
}

void unsampled_catch_up(struct unsampled *unsampled, GString *out, uint64_t counted_ns,
			uint64_t sampled_ns, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t known_ns = sampled_ns + unsampled->added_ns;
	uint64_t count = (counted_ns - MIN(counted_ns, known_ns)) / unsampled->period_ns;
	struct origin origin = {
		.attr = unsampled->clock,
		.pid = RECORD_UNKNOWN,
		.tid = RECORD_UNKNOWN,
		.cpu = 0, /* perf -C crashes on an unknown one; our import ignores it */
		.time_ns = from_ns
	};

	if (count < (unsampled->added_ns ? 1 : FEWEST_SAMPLES))
		return;
	if (!unsampled->added_ns)
		name_thread(out, unsampled->attrs, origin);
	unsampled->added_ns += count * unsampled->period_ns;
	for (uint64_t i = 0; i < count; i++) {
		origin.time_ns = from_ns + (to_ns - MIN(from_ns, to_ns)) / count * i;
		placeholder_add(out, unsampled->attrs, origin, NOT_SAMPLED_ADDRESS,
				unsampled->period_ns);
	}
}
