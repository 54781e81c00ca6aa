#include "live/deep_stacks.h"

#include "base/lock.h"
#include "base/memory.h"

#include <stdatomic.h>

enum {
	FULL_SIZE = 256 << 20
};

struct deep_stack {
	uint64_t time_ns;
	GBytes *copy;
};

struct deep_stacks {
	pthread_mutex_t lock;
	GArray *by_time;
	uint64_t found_ns; /* the latest */
	_Atomic size_t size;
};

struct deep_stacks *deep_stacks_new(void)
{
	struct deep_stacks *stacks = g_new0(struct deep_stacks, 1);

	pthread_mutex_init(&stacks->lock, NULL);
	stacks->by_time = g_array_new(false, false, sizeof(struct deep_stack));
	return stacks;
}

void deep_stacks_free(struct deep_stacks *stacks)
{
	stacks->found_ns = UINT64_MAX;
	deep_stacks_drop_used(stacks);
	g_array_unref(stacks->by_time);
	pthread_mutex_destroy(&stacks->lock);
	g_free(stacks);
}

void deep_stacks_add(struct deep_stacks *stacks, uint64_t time_ns, GBytes *copy)
{
	HOLD(&stacks->lock);

	g_array_append_vals(stacks->by_time, &(struct deep_stack){ time_ns, copy }, 1);
	stacks->size += g_bytes_get_size(copy);
}

static int earlier_first(const void *left, const void *right)
{
	return COMPARE(((const struct deep_stack *)left)->time_ns,
		       ((const struct deep_stack *)right)->time_ns);
}

struct bytes deep_stacks_find(struct deep_stacks *stacks, uint64_t time_ns)
{
	HOLD(&stacks->lock);
	struct bytes bytes = { 0 };
	guint at;

	if (g_array_binary_search(stacks->by_time, &(struct deep_stack){ .time_ns = time_ns },
				  earlier_first, &at))
		bytes.data = g_bytes_get_data(
			g_array_index(stacks->by_time, struct deep_stack, at).copy, &bytes.size);
	if (bytes.data)
		stacks->found_ns = MAX(stacks->found_ns, time_ns);
	return bytes;
}

void deep_stacks_drop_used(struct deep_stacks *stacks)
{
	HOLD(&stacks->lock);
	const struct deep_stack *first = (const void *)stacks->by_time->data;
	guint count = 0;

	for (; count < stacks->by_time->len && first[count].time_ns <= stacks->found_ns; count++) {
		stacks->size -= g_bytes_get_size(first[count].copy);
		g_bytes_unref(first[count].copy);
	}
	g_array_remove_range(stacks->by_time, 0, count);
}

bool deep_stacks_are_full(const struct deep_stacks *stacks)
{
	return stacks->size >= FULL_SIZE;
}
