/* Finds, shares and replaces the binary of each object. */
#include "symbols/state.h"

#include "symbols/embedded_name.h"
#include "symbols/jit/jitdump.h"

void symbolizer_share(struct symbolizer *symbolizer, uint32_t object, struct symbolizer *owner,
		      uint32_t owner_object)
{
	pthread_mutex_lock(&symbolizer->store->lock);
	symbolizer->slots[object].owner = owner;
	symbolizer->slots[object].owner_object = owner_object;
	pthread_mutex_unlock(&symbolizer->store->lock);
}

/* Call it with the store's lock held. A jitdump goes by the same name as its process's map. */
static struct binary *take_binary(const struct symbolizer *symbolizer, uint32_t id,
				  const struct binary *replaced)
{
	const struct object *object = model_object(symbolizer->model, id);
	g_autofree char *name = symbolizer->store->shared
					? embedded_unique_name_of(symbolizer->model, object)
					: NULL;
	uint64_t entry = g_str_has_suffix(object->path, ".apk") ? object->pgoff : 0;
	g_autofree char *key = name ? g_strdup_printf("%d %s %s %" G_GUINT64_FORMAT, object->kind,
						      object->path, name, entry)
				    : NULL;

	return binary_store_take(symbolizer->store, key, replaced);
}

static struct binary *find_and_lock(struct symbolizer *symbolizer, uint32_t object)
{
	pthread_mutex_lock(&symbolizer->store->lock);

	struct binary_slot *place = &symbolizer->original->slots[object];

	if (!place->binary && !place->owner)
		place->binary = take_binary(symbolizer, object, NULL);

	struct binary_slot slot = *place;

	pthread_mutex_unlock(&symbolizer->store->lock);
	if (slot.owner)
		return find_and_lock(slot.owner, slot.owner_object);
	pthread_mutex_lock(&slot.binary->lock);
	slot.binary->symbolizer = symbolizer;
	slot.binary->object = model_object(symbolizer->model, object);
	return slot.binary;
}

void binary_unlock(struct binary *binary)
{
	binary->symbolizer = NULL;
	binary->object = NULL;
	pthread_mutex_unlock(&binary->lock);
}

/* The next lookup starts a new search, which may find a good copy. */
static void retire(struct binary *binary)
{
	struct symbolizer *original = binary->symbolizer->original;

	pthread_mutex_lock(&binary->store->lock);

	struct binary_slot *slot = &original->slots[binary->object->id];

	if (slot->binary == binary) {
		g_ptr_array_add(original->retired, binary);
		slot->binary = take_binary(binary->symbolizer, binary->object->id, binary);
	}
	pthread_mutex_unlock(&binary->store->lock);
}

struct binary *symbolizer_lock_binary(struct symbolizer *symbolizer, uint32_t object)
{
	struct binary *binary = find_and_lock(symbolizer, object);

	if (binary_was_overwritten(binary)) {
		retire(binary);
		binary_unlock(binary);
		binary = find_and_lock(symbolizer, object);
	}
	if (binary->object->kind == OBJECT_JITDUMP)
		jitdump_use(binary);
	return binary;
}
