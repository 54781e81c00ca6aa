#include "symbols/state.h"

#include "symbols/jit/jit_file.h"
#include "symbols/jit/perf_map.h"
#include "symbols/kernel/boot.h"

struct binary_store *binary_store_new(const struct symbol_options *options,
				      struct progress *progress, enum binary_sharing sharing)
{
	struct binary_store *store = g_new(struct binary_store, 1);

	*store = (struct binary_store){
		.options = symbol_options_copy(options),
		.progress = progress,
		.users = 1,
		.shared = sharing == BINARIES_SHARED
				  ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)
				  : NULL,
		.most_recent_files = 4 * g_get_num_processors(),
	};
	pthread_mutex_init(&store->lock, NULL);
	return store;
}

struct binary_store *binary_store_ref(struct binary_store *store)
{
	store->users++;
	return store;
}

void binary_store_free(struct binary_store *store)
{
	if (--store->users > 0)
		return;
	binary_store_drop_unused(store);
	g_assert(!store->open_files.length && !store->lasting_files);
	g_clear_pointer(&store->shared, g_hash_table_unref);
	symbol_options_fini(&store->options);
	pthread_mutex_destroy(&store->lock);
	g_free(store);
}

static gboolean take_if_unused(void *key G_GNUC_UNUSED, void *binary, void *unused)
{
	if (((struct binary *)binary)->users > 1)
		return false;
	g_ptr_array_add(unused, binary);
	return true;
}

void binary_store_drop_unused(struct binary_store *store)
{
	g_autoptr(GPtrArray) unused = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref);

	pthread_mutex_lock(&store->lock);
	if (store->shared)
		g_hash_table_foreach_remove(store->shared, take_if_unused, unused);
	pthread_mutex_unlock(&store->lock);
}

static struct binary *binary_new(struct binary_store *store)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->store = store;
	binary->layout = layout_new();
	binary->log.attempts = g_array_new(false, false, sizeof(struct attempt));
	binary->log.notes = g_ptr_array_new();
	/* Most lookups end sooner than a waiter could sleep and wake. */
	binary->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_init(&binary->strings_lock, NULL);
	return binary;
}

struct binary *binary_store_take(struct binary_store *store, const char *key,
				 const struct binary *replaced)
{
	struct binary *binary = key ? g_hash_table_lookup(store->shared, key) : NULL;

	/* The caller is a user of the one that it replaces, so that lives on. */
	if (binary && binary == replaced) {
		binary->users--;
		binary = NULL;
	}
	if (!binary) {
		binary = binary_new(store);
		binary->overwritten = replaced;
		binary->users = key != NULL;
		if (key)
			g_hash_table_insert(store->shared, g_strdup(key), binary);
	}
	binary->users++;
	return binary;
}

static bool release(struct binary *binary)
{
	struct binary_store *store = binary->store;

	pthread_mutex_lock(&store->lock);

	bool was_last = --binary->users == 0;

	if (was_last && binary->is_queued)
		g_queue_unlink(&store->open_files, &binary->open_link);
	store->lasting_files -= was_last && binary->is_lasting;
	pthread_mutex_unlock(&store->lock);
	return was_last;
}

void binary_unref(struct binary *binary)
{
	if (!release(binary))
		return;
	binary_close_files(binary);
	g_clear_pointer(&binary->perf_map, perf_map_free);
	g_clear_pointer(&binary->watched, g_array_unref);
	g_clear_pointer(&binary->jit, jit_file_free);
	g_clear_pointer(&binary->boot, boot_symbols_free);
	g_clear_pointer(&binary->listed_table, symbol_table_free);
	g_clear_pointer(&binary->embedded_table, symbol_table_free);
	g_clear_pointer(&binary->symbols, symbol_table_free);
	g_clear_pointer(&binary->code_copy, g_bytes_unref);
	g_array_unref(binary->layout);
	g_array_unref(binary->log.attempts);
	g_ptr_array_unref(binary->log.notes);
	g_clear_pointer(&binary->strings, g_string_chunk_free);
	pthread_mutex_destroy(&binary->strings_lock);
	pthread_mutex_destroy(&binary->lock);
	g_free(binary);
}
