/* What a sample's values mean. Each kind is an event, but for those that only count the samples. */
#pragma once

#include "import/pprof/message.h"
#include "import/weights.h"
#include "profile/profile.h"

struct value_column {
	struct value_type type;
	enum event_unit unit;
	uint64_t scale; /* from its values to that unit */
	struct weights weights;
	bool has_negatives;

	uint32_t event;      /* NO_ID: it is not read, or counts the samples of another */
	uint32_t counted_by; /* a column, or NO_ID */
	double period; /* otherwise, of a sample, in the event's unit; 0 if that is not known */
};

struct pprof_values {
	struct value_column *columns;
	size_t count;
};

void pprof_values_init(struct pprof_values *values, const struct pprof_message *message);
void pprof_values_fini(struct pprof_values *values);

/* Takes note of one sample's value. Fails if the sum gets too large. */
MUST_CHECK bool pprof_values_note(struct value_column *column, uint64_t value, GError **error);

/* After all were noted: adds the events, with these traits, and chooses the default one. */
MUST_CHECK bool pprof_values_add_events(struct pprof_values *values,
					const struct pprof_message *message,
					struct profile *profile, uint32_t source, unsigned traits,
					GError **error);

/* The cost in a column that has an event. `numbers` has a sample's value for each column. */
struct cost pprof_values_cost(const struct pprof_values *values, size_t index,
			      const uint64_t *numbers);
