/*
 * The program behind the demo recording: a toy search index. Three workers split text into words
 * and count them in bursts. Half way through, a compactor sorts a large table, which is the spike.
 */

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noipa)) // NOLINT(clang-diagnostic-unknown-attributes)
#define INLINED inline __attribute__((always_inline))

enum {
	WORKERS = 3,
	BATCHES = 8,
	DOCUMENTS_PER_BATCH = 120,
	DOCUMENT_SIZE = 1 << 16,
	SLOTS = 1 << 17,
	POSTINGS = 1 << 21,
};

struct worker {
	pthread_t thread;
	unsigned number;
	uint64_t random;
	char text[DOCUMENT_SIZE];
	uint32_t counts[SLOTS];
};

static struct worker workers[WORKERS];
static uint32_t postings[POSTINGS];

static INLINED uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(*state >> 33);
}

static OWN_FRAME void read_document(struct worker *worker)
{
	static const char letters[] = "etaoinshrdlcu   ";

	for (size_t i = 0; i < DOCUMENT_SIZE; i++)
		worker->text[i] = letters[next_random(&worker->random) % (sizeof letters - 1)];
	worker->text[DOCUMENT_SIZE - 1] = ' ';
}

static INLINED uint32_t mix(uint32_t hash, char letter)
{
	return (hash ^ (uint8_t)letter) * 16777619u;
}

static INLINED uint32_t hash_word(const char *word, size_t length)
{
	uint32_t hash = 2166136261u;

	for (size_t i = 0; i < length; i++)
		hash = mix(hash, word[i]);
	return hash;
}

static OWN_FRAME void count_word(struct worker *worker, const char *word, size_t length)
{
	worker->counts[hash_word(word, length) % SLOTS]++;
}

static INLINED size_t word_length(const char *word)
{
	size_t length = 0;

	while (word[length] != ' ')
		length++;
	return length;
}

static OWN_FRAME void parse_document(struct worker *worker)
{
	for (size_t at = 0, length; at < DOCUMENT_SIZE; at += length + 1)
		if ((length = word_length(worker->text + at)) > 0)
			count_word(worker, worker->text + at, length);
}

static OWN_FRAME void index_batch(struct worker *worker)
{
	for (unsigned i = 0; i < DOCUMENTS_PER_BATCH * (worker->number + 2) / 2; i++) {
		read_document(worker);
		parse_document(worker);
	}
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;

	pthread_setname_np(pthread_self(), "worker");
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		usleep(150000 + next_random(&worker->random) % 150000);
		index_batch(worker);
	}
	return NULL;
}

static int compare_postings(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static OWN_FRAME void compact_postings(void)
{
	uint64_t random = 1;

	for (size_t i = 0; i < POSTINGS; i++)
		postings[i] = next_random(&random);
	qsort(postings, POSTINGS, sizeof *postings, compare_postings);
}

static void *run_compactor(void *argument)
{
	pthread_setname_np(pthread_self(), "compactor");
	sleep(1);
	compact_postings();
	return argument;
}

static OWN_FRAME uint32_t highest_count(const uint32_t *counts, size_t size)
{
	if (size == 1)
		return *counts;

	uint32_t left = highest_count(counts, size / 2);
	uint32_t right = highest_count(counts + size / 2, size / 2);

	return left > right ? left : right;
}

int main(void)
{
	pthread_t compactor;

	pthread_create(&compactor, NULL, run_compactor, NULL);
	for (unsigned i = 0; i < WORKERS; i++) {
		workers[i].random = workers[i].number = i;
		pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]);
	}
	pthread_join(compactor, NULL);
	for (unsigned i = 0; i < WORKERS; i++)
		pthread_join(workers[i].thread, NULL);
	for (unsigned i = 0; i < WORKERS; i++)
		printf("%u\n", highest_count(workers[i].counts, SLOTS));
	return 0;
}
