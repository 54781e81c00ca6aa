#include "model/spaces.h"

#include "base/memory.h"
#include "base/sort.h"

#include "model/mapping_tree.h"

#include <stdlib.h>

enum {
	/* How many forks a lookup follows back. Only parents with their own mappings count. */
	MAX_INHERITANCE = 256,
	MAX_LARGE_TEXTS = 64,
};

/*
 * The index of a run of a space's mappings. Each layer is less than half the size of the one below,
 * so there are few, and a mapping is indexed again only a few times however many batches follow.
 */
struct layer {
	struct mapping_tree *tree;
	uint64_t *moments; /* of its mappings, rising */
	uint32_t first, end;
	struct layer *below;
};

struct large_text {
	struct mapping mapping;
	uint32_t previous; /* NO_ID: none */
};

struct inherited_mapping {
	const struct mapping *original;
	struct mapping copy;
};

struct space {
	uint32_t parent; /* EMPTY_SPACE: none */
	uint32_t replaced;
	uint32_t first_child, next_sibling;
	uint32_t last_large_text;
	GArray *mappings; /* struct mapping, as added; NULL before the first */
	uint64_t fork_moment;
	struct space_state state;
	struct layer *kept;        /* what `top` will lie on */
	struct layer *_Atomic top; /* built by the first lookup after an addition */
};

static struct space *get_space(const struct spaces *spaces, uint32_t id)
{
	return &g_array_index(spaces->spaces, struct space, id);
}

static struct layer *drop_layer(struct layer *layer)
{
	struct layer *below = layer->below;

	mapping_tree_free(layer->tree);
	g_free(layer->moments);
	g_free(layer);
	return below;
}

/* Keeps only the layers that are more than twice as large as all the mappings added after them. */
static void trim_layers(struct space *space, size_t mapping_count)
{
	if (space->top)
		space->kept = atomic_exchange(&space->top, NULL);
	while (space->kept &&
	       space->kept->end - space->kept->first <= 2 * (mapping_count - space->kept->end))
		space->kept = drop_layer(space->kept);
}

static void drop_layers(struct space *space)
{
	trim_layers(space, 2 * (size_t)UINT32_MAX);
}

static void space_fini(void *pointer)
{
	struct space *space = pointer;

	drop_layers(space);
	g_clear_pointer(&space->mappings, g_array_unref);
}

static guint hash_copy(const void *pointer)
{
	const struct inherited_mapping *entry = pointer;

	return g_direct_hash(entry->original) + 31 * entry->copy.object;
}

static gboolean is_same_copy(const void *first, const void *second)
{
	const struct inherited_mapping *a = first, *b = second;

	return a->original == b->original && a->copy.object == b->copy.object;
}

void spaces_init(struct spaces *spaces)
{
	spaces->spaces = g_array_new(false, false, sizeof(struct space));
	spaces->large_texts = g_array_new(false, false, sizeof(struct large_text));
	spaces->copies = g_hash_table_new_full(hash_copy, is_same_copy, g_free, NULL);
	pthread_mutex_init(&spaces->copies_lock, NULL);
	g_array_set_clear_func(spaces->spaces, space_fini);
	while (spaces->spaces->len <= KERNEL_SPACE)
		spaces_create(spaces, EMPTY_SPACE);
}

void spaces_init_copy(struct spaces *copy, const struct spaces *spaces)
{
	spaces_init(copy);
	copy->change_count = spaces->change_count;
	g_array_append_vals(copy->large_texts, spaces->large_texts->data, spaces->large_texts->len);
	g_array_append_vals(g_array_set_size(copy->spaces, 0), spaces->spaces->data,
			    spaces->spaces->len);
	for (uint32_t id = 0; id < copy->spaces->len; id++) {
		struct space *space = get_space(copy, id);

		space->top = space->kept = NULL;
		space->mappings = space->mappings ? g_array_copy(space->mappings) : NULL;
	}
}

void spaces_fini(struct spaces *spaces)
{
	g_array_unref(spaces->spaces);
	g_array_unref(spaces->large_texts);
	g_hash_table_unref(spaces->copies);
	pthread_mutex_destroy(&spaces->copies_lock);
}

uint32_t spaces_create(struct spaces *spaces, uint32_t replaced)
{
	struct space space = {
		.replaced = replaced,
		.last_large_text = NO_ID,
		.state = { .process = { .pid = RECORD_UNKNOWN, .ended = NOT_ENDED },
			   .thread_count = 1,
			   .jitdump_moment = UINT64_MAX },
	};

	g_array_append_val(spaces->spaces, space);
	return spaces->spaces->len - 1;
}

uint32_t spaces_fork(struct spaces *spaces, uint32_t parent_id, uint64_t moment)
{
	uint32_t id = spaces_create(spaces, EMPTY_SPACE);
	struct space *parent = get_space(spaces, parent_id), *child = get_space(spaces, id);
	bool skip_parent = !parent->mappings && parent->parent != EMPTY_SPACE;

	child->parent = skip_parent ? parent->parent : parent_id;
	child->fork_moment = skip_parent ? parent->fork_moment : moment;
	child->last_large_text = parent->last_large_text;
	child->state.process = parent->state.process;
	child->next_sibling = parent->first_child;
	parent->first_child = id;
	return id;
}

static void note_change(struct spaces *spaces)
{
	spaces->change_count++;
	if (g_hash_table_size(spaces->copies))
		g_hash_table_remove_all(spaces->copies);
}

void spaces_add(struct spaces *spaces, uint32_t id, const struct mapping *mapping)
{
	struct space *space = get_space(spaces, id);

	if (mapping->start >= mapping->end)
		return;
	if (!space->mappings)
		space->mappings = g_array_new(false, false, sizeof *mapping);
	g_array_append_vals(space->mappings, mapping, 1);
	trim_layers(space, space->mappings->len);
	note_change(spaces);
}

void spaces_replace_object(struct spaces *spaces, uint32_t id, uint32_t object, uint32_t by)
{
	struct space *space = get_space(spaces, id);

	for (guint i = 0; space->mappings && i < space->mappings->len; i++)
		if (g_array_index(space->mappings, struct mapping, i).object == object)
			g_array_index(space->mappings, struct mapping, i).object = by;
	drop_layers(space);
	note_change(spaces);
}

const struct mapping *spaces_last_added(const struct spaces *spaces, uint32_t id)
{
	GArray *mappings = get_space(spaces, id)->mappings;

	return mappings ? &g_array_index(mappings, struct mapping, mappings->len - 1) : NULL;
}

struct space_state *spaces_state(const struct spaces *spaces, uint32_t id)
{
	return &get_space(spaces, id)->state;
}

void spaces_add_large_text(struct spaces *spaces, uint32_t id, const struct mapping *text)
{
	struct large_text added = { *text, get_space(spaces, id)->last_large_text };

	get_space(spaces, id)->last_large_text = spaces->large_texts->len;
	g_array_append_val(spaces->large_texts, added);
}

const struct mapping *spaces_find_large_text(const struct spaces *spaces, uint32_t id,
					     uint64_t start, uint64_t end)
{
	uint32_t at = get_space(spaces, id)->last_large_text;

	for (int count = 0; at != NO_ID && count < MAX_LARGE_TEXTS; count++) {
		const struct large_text *text =
			&g_array_index(spaces->large_texts, struct large_text, at);

		if (text->mapping.start <= start && end <= text->mapping.end)
			return &text->mapping;
		at = text->previous;
	}
	return NULL;
}

uint32_t spaces_first_child(const struct spaces *spaces, uint32_t id)
{
	return get_space(spaces, id)->first_child;
}

uint32_t spaces_next_sibling(const struct spaces *spaces, uint32_t id)
{
	return get_space(spaces, id)->next_sibling;
}

uint32_t spaces_replaced(const struct spaces *spaces, uint32_t id)
{
	return get_space(spaces, id)->replaced;
}

static int compare_moments(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t *list_moments(const struct mapping *mappings, size_t count)
{
	uint64_t *moments = g_new(uint64_t, count);
	bool are_in_order = true;

	for (size_t i = 0; i < count; i++) {
		moments[i] = mappings[i].moment;
		are_in_order &= i == 0 || moments[i - 1] <= moments[i];
	}
	if (!are_in_order)
		qsort(moments, count, sizeof *moments, compare_moments);
	return moments;
}

/* Two threads may both build it; they build the same, and the slower one drops its copy. */
static const struct layer *get_layers(struct space *space)
{
	struct layer *existing = space->top;

	if (existing || !space->mappings)
		return existing;

	uint32_t first = space->kept ? space->kept->end : 0, end = space->mappings->len;
	const struct mapping *mappings = &g_array_index(space->mappings, struct mapping, first);
	struct layer *built = g_new(struct layer, 1);

	*built = (struct layer){ .tree = mapping_tree_new(mappings, end - first),
				 .moments = list_moments(mappings, end - first),
				 .first = first,
				 .end = end,
				 .below = space->kept };
	if (atomic_compare_exchange_strong(&space->top, &existing, built))
		return built;
	drop_layer(built);
	return existing;
}

uint32_t spaces_count_mappings(struct spaces *spaces, uint32_t id, uint64_t moment,
			       struct layout_version *version)
{
	uint32_t count = 0;

	for (const struct layer *layer = get_layers(get_space(spaces, id)); layer;
	     layer = layer->below) {
		size_t size = layer->end - layer->first;
		size_t made = count_at_most(layer->moments, size, moment);

		if (made > 0)
			version->first_moment =
				MAX(version->first_moment, layer->moments[made - 1]);
		if (made < size)
			version->last_moment = MIN(version->last_moment, layer->moments[made] - 1);
		count += (uint32_t)made;
	}
	return count;
}

static struct region find_own(struct space *space, uint64_t address, uint64_t moment)
{
	struct region region = { .last_address = UINT64_MAX, .last_moment = UINT64_MAX };

	for (const struct layer *layer = get_layers(space); layer; layer = layer->below) {
		struct region found = mapping_tree_find(layer->tree, address, moment);

		if (found.mapping &&
		    (!region.mapping || found.mapping->moment > region.mapping->moment)) {
			region.mapping = found.mapping;
			region.first_moment = found.first_moment;
		}
		region.first_address = MAX(region.first_address, found.first_address);
		region.last_address = MIN(region.last_address, found.last_address);
		region.last_moment = MIN(region.last_moment, found.last_moment);
	}
	return region;
}

/* Copying at each fork would cost too much: a JIT has many mappings, and most children exec. */
static const struct mapping *copy_for_child(struct spaces *spaces, const struct mapping *original,
					    uint32_t object)
{
	struct inherited_mapping wanted = { original, *original };

	wanted.copy.object = object;
	pthread_mutex_lock(&spaces->copies_lock);

	struct inherited_mapping *entry = g_hash_table_lookup(spaces->copies, &wanted);

	if (!entry) {
		entry = g_memdup2(&wanted, sizeof wanted);
		g_hash_table_add(spaces->copies, entry);
	}
	pthread_mutex_unlock(&spaces->copies_lock);
	return &entry->copy;
}

struct region spaces_find(struct spaces *spaces, uint32_t id, uint64_t address, uint64_t moment)
{
	struct space *space = get_space(spaces, id);
	struct region region = find_own(space, address, moment);
	uint32_t own_code = space->state.generated_code;

	for (int depth = 0;
	     !region.mapping && space->parent != EMPTY_SPACE && depth < MAX_INHERITANCE; depth++) {
		struct space *parent = get_space(spaces, space->parent);
		struct region inherited = find_own(parent, address, space->fork_moment);

		region.mapping = inherited.mapping;
		region.first_address = MAX(region.first_address, inherited.first_address);
		region.last_address = MIN(region.last_address, inherited.last_address);
		if (own_code != UNKNOWN_OBJECT && region.mapping &&
		    region.mapping->object == parent->state.generated_code)
			region.mapping = copy_for_child(spaces, region.mapping, own_code);
		space = parent;
	}
	if (region.mapping && region.mapping->object == NO_ID)
		region.mapping = NULL;
	return region;
}
