#include "model/spaces.h"

#include "base/memory.h"
#include "base/sort.h"
#include "model/coverage.h"

/* Generations of forks, each with mappings of its own and no exec, that a lookup goes back. */
enum {
	MAX_INHERITANCE = 256
};

struct space {
	uint32_t parent; /* EMPTY_SPACE: none */
	uint32_t replaced;
	uint32_t program_text; /* index of a mapping, or NO_ID */
	bool has_mappings;
	uint64_t fork_moment;
	uint64_t jitdump_moment;           /* UINT64_MAX: none was mapped */
	struct coverage *_Atomic coverage; /* built by the first lookup */
};

static struct space *get_space(const struct spaces *spaces, uint32_t id)
{
	return &g_array_index(spaces->spaces, struct space, id);
}

void spaces_init(struct spaces *spaces)
{
	*spaces = (struct spaces){
		.spaces = g_array_new(false, false, sizeof(struct space)),
		.mappings = g_array_new(false, false, sizeof(struct mapping)),
		.owners = g_array_new(false, false, sizeof(uint32_t)),
	};
	while (spaces->spaces->len <= GUEST_KERNEL_SPACE)
		spaces_create(spaces, EMPTY_SPACE);
}

void spaces_fini(struct spaces *spaces)
{
	for (uint32_t id = 0; id < spaces->spaces->len; id++)
		if (get_space(spaces, id)->coverage)
			coverage_free(get_space(spaces, id)->coverage);
	g_array_unref(spaces->spaces);
	g_array_unref(spaces->mappings);
	g_clear_pointer(&spaces->owners, g_array_unref);
	g_free(spaces->first);
}

uint32_t spaces_create(struct spaces *spaces, uint32_t replaced)
{
	struct space space = { .replaced = replaced,
			       .program_text = NO_ID,
			       .jitdump_moment = UINT64_MAX };

	g_array_append_val(spaces->spaces, space);
	return spaces->spaces->len - 1;
}

uint32_t spaces_fork(struct spaces *spaces, uint32_t parent_id, uint64_t moment)
{
	uint32_t id = spaces_create(spaces, EMPTY_SPACE);
	const struct space *parent = get_space(spaces, parent_id);
	struct space *child = get_space(spaces, id);
	bool skip_parent = !parent->has_mappings && parent->parent != EMPTY_SPACE;

	child->parent = skip_parent ? parent->parent : parent_id;
	child->fork_moment = skip_parent ? parent->fork_moment : moment;
	child->program_text = parent->program_text;
	return id;
}

void spaces_add(struct spaces *spaces, uint32_t id, const struct mapping *mapping)
{
	struct space *space = get_space(spaces, id);

	if (mapping->start >= mapping->end)
		return;
	if (mapping->executable && space->program_text == NO_ID)
		space->program_text = spaces->mappings->len;
	space->has_mappings = true;
	g_array_append_vals(spaces->mappings, mapping, 1);
	g_array_append_val(spaces->owners, id);
}

const struct mapping *spaces_program_text(const struct spaces *spaces, uint32_t id)
{
	uint32_t index = get_space(spaces, id)->program_text;

	return index == NO_ID ? NULL : &g_array_index(spaces->mappings, struct mapping, index);
}

uint64_t *spaces_jitdump_moment(struct spaces *spaces, uint32_t id)
{
	return &get_space(spaces, id)->jitdump_moment;
}

void spaces_seal(struct spaces *spaces)
{
	g_autoptr(GArray) added = spaces->mappings;
	g_autoptr(GArray) owners = g_steal_pointer(&spaces->owners);
	const struct mapping *mappings = (const void *)added->data;
	g_autofree uint64_t *moments = big_new(uint64_t, added->len);
	g_autofree uint32_t *order = sort_into_groups((const void *)owners->data, owners->len,
						      spaces->spaces->len, &spaces->first);

	for (uint32_t i = 0; i < added->len; i++)
		moments[i] = mappings[i].moment;
	for (uint32_t id = 0; id < spaces->spaces->len; id++)
		sort_ids_by_key(order + spaces->first[id],
				spaces->first[id + 1] - spaces->first[id], moments);
	spaces->mappings = g_array_sized_new(false, false, sizeof *mappings, added->len + 1);
	for (uint32_t i = 0; i < added->len; i++)
		g_array_append_vals(spaces->mappings, &mappings[order[i]], 1);
}

uint32_t spaces_replaced(const struct spaces *spaces, uint32_t id)
{
	return get_space(spaces, id)->replaced;
}

/* Two threads may both build it; they build the same, and the slower one drops its copy. */
static const struct coverage *get_coverage(const struct spaces *spaces, uint32_t id)
{
	struct space *space = get_space(spaces, id);
	struct coverage *existing = space->coverage;

	if (existing)
		return existing;

	struct coverage *built =
		coverage_new(&g_array_index(spaces->mappings, struct mapping, spaces->first[id]),
			     spaces->first[id + 1] - spaces->first[id]);

	if (atomic_compare_exchange_strong(&space->coverage, &existing, built))
		return built;
	coverage_free(built);
	return existing;
}

struct region spaces_find(const struct spaces *spaces, uint32_t id, uint64_t address,
			  uint64_t moment)
{
	struct region region = coverage_find(get_coverage(spaces, id), address, moment);
	const struct space *space = get_space(spaces, id);

	for (int depth = 0;
	     !region.mapping && space->parent != EMPTY_SPACE && depth < MAX_INHERITANCE; depth++) {
		struct region inherited = coverage_find(get_coverage(spaces, space->parent),
							address, space->fork_moment);

		region.mapping = inherited.mapping;
		region.first_address = MAX(region.first_address, inherited.first_address);
		region.last_address = MIN(region.last_address, inherited.last_address);
		space = get_space(spaces, space->parent);
	}
	if (region.mapping && region.mapping->object == NO_ID)
		region.mapping = NULL;
	return region;
}
