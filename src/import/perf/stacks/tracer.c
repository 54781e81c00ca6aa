#include "import/tracer.h"

#include "import/perf/stacks/walker.h"
#include "import/perf/state.h"

struct tracer {
	const struct profile *profile;
	const struct source *source; /* that the walker is for; NULL before the first row */
	uint32_t batch;              /* of its model */
	struct walker walker;
	struct traced_frame frames[MAX_STACK_DEPTH];
};

struct tracer *tracer_new(const struct profile *profile)
{
	struct tracer *tracer = g_new(struct tracer, 1);

	tracer->profile = profile;
	tracer->source = NULL;
	return tracer;
}

void tracer_free(struct tracer *tracer)
{
	if (tracer->source)
		walker_fini(&tracer->walker);
	g_free(tracer);
}

static void turn_to(struct tracer *tracer, const struct source *source)
{
	if (tracer->source != source) {
		if (tracer->source)
			walker_fini(&tracer->walker);
		walker_init(&tracer->walker, perf_file_of(source)->walk_context, NULL);
		tracer->walker.traced = tracer->frames;
		tracer->source = source;
		tracer->batch = source->records->model->batch;
	}

	/* The model may have grown since the last row. */
	if (tracer->batch != source->records->model->batch) {
		walker_begin_batch(&tracer->walker);
		locator_begin_batch(&tracer->walker.locator, NULL);
		tracer->batch = source->records->model->batch;
	}
}

static void find_mappings(struct tracer *tracer)
{
	for (struct traced_frame *frame = tracer->frames;
	     frame < tracer->frames + tracer->walker.count; frame++)
		frame->mapping = locator_find_mapping(&tracer->walker.locator, frame->space,
						      frame->address - !frame->exact);
}

static bool lies_at(const struct tracer *tracer, size_t index, const struct sequence *stack)
{
	const struct traced_frame *frame = &tracer->frames[index];
	const struct location *wanted = &tracer->profile->locations[stack->items[index]];
	struct location found = source_locate(tracer->source, frame->mapping, frame->address);

	return found.object == wanted->object && found.offset == wanted->offset;
}

/* A row does not say which of its sample's branches it is, but its stack tells. */
static void walk_branch_row(struct tracer *tracer, const struct sample *sample,
			    const struct sequence *stack, uint32_t space, uint64_t moment)
{
	for (size_t i = 0; i < sample->branches.count / 3; i++) {
		walker_walk_branch(&tracer->walker, sample_branch(sample, i), space, moment);
		find_mappings(tracer);
		if (lies_at(tracer, 0, stack) && lies_at(tracer, 1, stack))
			return;
	}
}

struct trace tracer_run(struct tracer *tracer, uint32_t row)
{
	struct walker *walker = &tracer->walker;
	const struct profile *profile = tracer->profile;
	const struct samples *samples = &profile->samples;
	const struct sequence *stack = sequences_get(profile->stacks, samples->stack[row]);
	const struct source *source = profile_row_source(profile, row);
	struct record record = source->records ? recording_record_at(source->records->recording,
								     samples->position[row])
					       : (struct record){ 0 };
	struct sample sample;

	if (!stack->length || record.type != PERF_RECORD_SAMPLE ||
	    !decode_sample(source->records->recording, &record, &sample))
		return (struct trace){ .frames = tracer->frames };

	uint32_t space = profile->threads[samples->thread[row]].space;
	uint64_t moment =
		model_moment(source->records->model, sample.origin.time_ns, record.position);

	turn_to(tracer, source);
	if (profile->events[samples->event[row]].of_branches)
		walk_branch_row(tracer, &sample, stack, space, moment);
	else
		walker_walk_sample(walker, &sample, record.misc, space, moment);
	find_mappings(tracer);

	/* Files found since the load can take an unwind further than the stack that was kept. */
	size_t count = MIN(walker->count, stack->length);

	for (size_t i = 0; i < count; i++)
		tracer->frames[i].location = stack->items[i];
	return (struct trace){ .frames = tracer->frames,
			       .count = count,
			       .end = walker->end,
			       .from_copy = walker->end != UNWIND_NOT_TRIED &&
					    sample.user_registers.abi };
}
