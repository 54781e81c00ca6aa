/* The sample columns. */
#include "profile/state.h"

#define FOR_EACH_COLUMN(act) \
	act(time_ns); \
	act(period); \
	act(position); \
	act(thread); \
	act(stack); \
	act(event); \
	act(cpu)

static void count_one_each(struct samples *samples, size_t first_row)
{
	big_renew(samples->sample_count, samples->capacity);
	for (size_t row = first_row; row < samples->capacity; row++)
		samples->sample_count[row] = 1;
}

void samples_reserve(struct samples *samples, size_t more)
{
	size_t before = samples->capacity, needed = samples->count + more;

	if (needed <= before && samples->time_ns)
		return;
	samples->capacity = (uint32_t)MIN(MAX(needed, before + before / 4), NO_ID);
#define RESIZE(column) big_renew(samples->column, samples->capacity)
	FOR_EACH_COLUMN(RESIZE);
	if (samples->sample_count)
		count_one_each(samples, before);
}

void samples_populate(const struct samples *samples, size_t more)
{
#define POPULATE(column) \
	memory_populate(samples->column + samples->count, more * sizeof *samples->column)
	FOR_EACH_COLUMN(POPULATE);
}

struct samples samples_copy(const struct samples *samples, uint32_t first_row)
{
	struct samples copy = { 0 };
	uint32_t count = samples->count - first_row;

	/* Derived rows then fit, and a growing window's next copy fits where an earlier one lay. */
	samples_reserve(&copy, (size_t)1 << g_bit_storage(count + (size_t)count / 8));
	copy.count = count;
	if (!copy.count)
		return copy;
#define COPY_COLUMN(column) \
	memcpy(copy.column, samples->column + first_row, copy.count * sizeof *copy.column)
	FOR_EACH_COLUMN(COPY_COLUMN);
	if (samples->sample_count) {
		count_one_each(&copy, count);
		COPY_COLUMN(sample_count);
	}
	return copy;
}

static void set_sample_count(struct samples *samples, size_t row, uint64_t count)
{
	if (count != 1 && !samples->sample_count)
		count_one_each(samples, 0);
	if (samples->sample_count)
		samples->sample_count[row] = count;
}

void samples_copy_row(struct samples *to, size_t to_row, const struct samples *from,
		      size_t from_row)
{
#define COPY_CELL(column) to->column[to_row] = from->column[from_row]
	FOR_EACH_COLUMN(COPY_CELL);
	set_sample_count(to, to_row, samples_in_row(from, (uint32_t)from_row));
}

void samples_derive_at(struct samples *samples, size_t row, size_t source_row, uint32_t event,
		       uint64_t period)
{
	samples_copy_row(samples, row, samples, source_row);
	samples->event[row] = (uint16_t)event;
	samples->period[row] = period;
}

uint32_t samples_derive_row(struct samples *samples, uint32_t source_row, uint32_t event,
			    uint64_t period)
{
	samples_derive_at(samples, samples->count, source_row, event, period);
	return samples->count++;
}

void samples_add_summary(struct samples *samples, uint32_t thread, uint32_t stack, uint32_t event,
			 struct cost cost)
{
	samples_reserve(samples, 1);

	uint32_t row = samples->count++;

	samples->time_ns[row] = samples->position[row] = 0;
	samples->period[row] = cost.period;
	samples->thread[row] = thread;
	samples->stack[row] = stack;
	samples->event[row] = (uint16_t)event;
	samples->cpu[row] = UNKNOWN_CPU;
	set_sample_count(samples, row, cost.samples);
}

void samples_fini(struct samples *samples)
{
#define FREE(column) g_free(samples->column)
	FOR_EACH_COLUMN(FREE);
	g_free(samples->sample_count);
}
