#include "live/rolling.h"

#include "format/feed.h"
#include "import/records.h"
#include "live/carry.h"

struct record_chunk {
	GBytes *records;
	int64_t arrival_us;
};

static void chunk_free(void *chunk)
{
	g_bytes_unref(((struct record_chunk *)chunk)->records);
	g_free(chunk);
}

static void begin_import(struct rolling *rolling)
{
	const struct rolling_options *options = &rolling->options;

	g_clear_pointer(&rolling->import, import_free);
	rolling->recording =
		feed_begin(options->name, options->import.load->jobs, options->drops_samples);
	rolling->import = import_new_fed(rolling->recording, &options->import);
	rolling->first_start = rolling->start = rolling->end = FEED_HEADER_SIZE;
}

static void feed(struct rolling *rolling, GBytes *records)
{
	feed_add(rolling->recording, records);
	rolling->end += g_bytes_get_size(records);
}

void rolling_init(struct rolling *rolling, const struct rolling_options *options)
{
	*rolling = (struct rolling){ .options = *options };
	begin_import(rolling);
}

void rolling_fini(struct rolling *rolling)
{
	g_clear_pointer(&rolling->import, import_free);
	g_queue_clear_full(&rolling->chunks, chunk_free);
}

void rolling_add(struct rolling *rolling, GBytes *records, int64_t arrival_us)
{
	struct record_chunk chunk = { g_bytes_ref(records), arrival_us };

	g_queue_push_tail(&rolling->chunks, g_memdup2(&chunk, sizeof chunk));
	feed(rolling, records);
	rolling->settled = false;
}

void rolling_settle(struct rolling *rolling)
{
	feed_settle(rolling->recording);
	rolling->settled = true;
}

bool rolling_process(struct rolling *rolling, GError **error)
{
	return import_step(rolling->import, error);
}

void rolling_drop_before(struct rolling *rolling, int64_t before_us)
{
	const struct recording *recording = rolling->recording;
	const struct block *last =
		recording->ready_blocks ? &recording->blocks[recording->ready_blocks - 1] : NULL;

	for (const struct record_chunk *chunk;
	     last && (chunk = g_queue_peek_head(&rolling->chunks));) {
		uint64_t end = rolling->start + g_bytes_get_size(chunk->records);

		if (chunk->arrival_us >= before_us || end > last->position + last->size)
			break;
		rolling->start = end;
		chunk_free(g_queue_pop_head(&rolling->chunks));
	}
}

void rolling_restart(struct rolling *rolling)
{
	const struct profile *profile = import_peek(rolling->import);
	g_autoptr(GBytes) carried = profile ? carry_records(profile_model(profile), rolling->start)
					    : g_bytes_new(NULL, 0);

	begin_import(rolling);
	feed(rolling, carried);
	rolling->first_start = rolling->start = rolling->end;
	for (const GList *item = rolling->chunks.head; item; item = item->next)
		feed(rolling, ((const struct record_chunk *)item->data)->records);
	if (rolling->settled)
		feed_settle(rolling->recording);
}
