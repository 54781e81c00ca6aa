#include "live/python/known_places.h"

#include "base/index.h"

enum {
	STACKS_FOR_TRUST = 4
};

struct known_places *known_places_new(void)
{
	struct known_places *known = g_new0(struct known_places, 1);

	known->read = g_array_new(false, false, sizeof(struct known_place));
	known->trusted = g_array_new(false, false, sizeof(struct known_place));
	return known;
}

void known_places_free(struct known_places *known)
{
	g_array_unref(known->read);
	g_array_unref(known->trusted);
	g_free(known);
}

void known_places_begin_stack(struct known_places *known)
{
	known->stack++;
	g_array_set_size(known->read, 0);
	g_array_set_size(known->trusted, 0);
}

/* It takes the slot from any other position. */
static struct known_place *slot_of(struct known_places *known, struct python_position position)
{
	struct known_place *slot =
		&known->places[XXH3_64bits(&position, sizeof position) % KNOWN_PLACE_COUNT];

	if (memcmp(&slot->position, &position, sizeof position) != 0)
		*slot = (struct known_place){ .position = position };
	return slot;
}

static uint64_t hash_of(const struct python_place *place)
{
	uint64_t hash = (uint64_t)place->first_line << 32 | place->line;

	hash = XXH3_64bits_withSeed(place->name->str, place->name->len, hash);
	return XXH3_64bits_withSeed(place->file->str, place->file->len, hash);
}

bool known_places_find(struct known_places *known, struct python_position position,
		       uint64_t *address)
{
	struct known_place *slot = slot_of(known, position);

	if (slot->stack != known->stack) {
		if (slot->has_changed || slot->agreeing_stacks < STACKS_FOR_TRUST)
			return false;
		slot->stack = known->stack;
		g_array_append_val(known->trusted, *slot);
	}
	*address = slot->address;
	return true;
}

void known_places_add(struct known_places *known, struct python_position position,
		      const struct python_place *place, uint64_t address)
{
	struct known_place *slot = slot_of(known, position);
	uint64_t hash = hash_of(place);

	slot->has_changed |= slot->stack && slot->text_hash != hash;
	slot->text_hash = hash;
	slot->address = address;
	slot->stack = known->stack;
	g_array_append_val(known->read, *slot);
}

bool known_places_confirm(struct known_places *known, const struct python_process *process,
			  struct target_memory *memory, struct python_place *place)
{
	bool all_hold = true;

	target_memory_begin(memory, process->memory);
	for (guint i = 0; i < known->trusted->len; i++) {
		const struct known_place *trusted =
			&g_array_index(known->trusted, struct known_place, i);

		memory->failed = false;
		python_read_place(process, memory, trusted->position, place);
		if (memory->failed || hash_of(place) != trusted->text_hash) {
			slot_of(known, trusted->position)->has_changed = true;
			all_hold = false;
		}
	}
	for (guint i = 0; all_hold && i < known->read->len; i++) {
		struct known_place read = g_array_index(known->read, struct known_place, i);
		struct known_place *slot = slot_of(known, read.position);

		slot->agreeing_stacks += slot->stack == read.stack;
	}
	return all_hold;
}
