/* However the bytes are cut and the import is renewed, a sample reads as in the whole recording. */
#include "analysis/records/inspector.h"
#include "analysis/records/record_list.h"
#include "import/records.h"
#include "live/arrivals.h"
#include "support/churn.h"
#include "support/letters.h"
#include "support/sandbox.h"
#include "support/test.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>

enum {
	SEEDS = 6,
	ROUNDS = 200,
	ROUND_US = CHURN_ROUND_NS / 1000,
	WINDOW_ROUNDS = 15,
};

static const struct load_options load = { .jobs = 2 };

static char *describe_row(const struct profile *profile, uint32_t row)
{
	const struct sequence *stack = sequences_get(profile->stacks, profile->samples.stack[row]);
	const struct task *task = profile_row_task(profile, row);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 " %u/%u %s", profile->samples.time_ns[row], task->pid,
			task->tid, profile->threads[profile->samples.thread[row]].name);
	for (uint32_t i = 0; i < stack->length; i++) {
		struct location location = profile->locations[stack->items[i]];

		g_string_append_printf(text, " %s+%" PRIx64,
				       profile_object(profile, location.object)->path,
				       location.offset);
	}
	return g_string_free(text, false);
}

/* Its rows must be consecutive ones of the whole. Returns where they end there. */
static uint32_t assert_part_of(const struct profile *part, const struct profile *whole)
{
	uint32_t first = 0;

	while (part->samples.count && first < whole->samples.count &&
	       whole->samples.time_ns[first] != part->samples.time_ns[0])
		first++;
	assert_in_range(first + part->samples.count, 0, whole->samples.count);
	for (uint32_t row = 0; row < part->samples.count; row++) {
		g_autofree char *got = describe_row(part, row),
				*wanted = describe_row(whole, first + row);

		assert_string_equal(got, wanted);
	}
	return first + part->samples.count;
}

struct player {
	struct arrivals *arrivals;
	struct live *live;
	struct cursor rest;
	GRand *random;
	size_t size;
	int64_t now_us;
};

static struct player player_begin(GBytes *stream, guint32 seed, struct live_options options)
{
	struct bytes bytes = { g_bytes_get_data(stream, NULL), g_bytes_get_size(stream) };

	options.name = "live";
	options.load = &load;
	return (struct player){ arrivals_new(NULL), live_new(&options), cursor_over(bytes, false),
				g_rand_new_with_seed(seed), .size = bytes.size };
}

static void player_fini(struct player *player)
{
	arrivals_free(player->arrivals);
	live_free(player->live);
	g_rand_free(player->random);
}

/* From a byte to a few rounds. False at the end, and after an error. */
static bool play_some(struct player *player)
{
	size_t room;
	uint8_t *place = arrivals_room(player->arrivals, &room);
	size_t wanted = (size_t)g_rand_int_range(player->random, 1,
						 2 << g_rand_int_range(player->random, 0, 14));
	struct bytes bytes = cursor_bytes(&player->rest, MIN(wanted, player->rest.left));

	memcpy(place, bytes.data, bytes.size);
	player->now_us = 1 + (int64_t)((player->size - player->rest.left) * ROUNDS * ROUND_US /
				       player->size);

	bool more =
		arrivals_commit(player->arrivals, bytes.size, player->now_us) && player->rest.left;

	if (!more)
		arrivals_end(player->arrivals, player->now_us);
	arrivals_pass(player->arrivals, player->live, 0);
	return live_process(player->live, NULL) && more;
}

static struct profile *finish_window(struct live *live)
{
	OWNED(import) *import = live_finish(live, NULL) ? live_take_import(live) : NULL;

	while (import && !import_is_done(import))
		if (!import_step(import, NULL))
			return NULL;
	return import ? import_finish(import, NULL) : NULL;
}

static void assert_small(const struct profile *snapshot, const struct profile *whole)
{
	assert_true(snapshot->last_ns - snapshot->first_ns <
		    (WINDOW_ROUNDS + UINT64_C(8)) * CHURN_ROUND_NS);
	assert_true(snapshot->task_count < whole->task_count / 3);
	assert_true(snapshot->object_count < whole->object_count / 3);
	assert_true(snapshot->location_count < whole->location_count / 3);
	assert_true(profile_recording(snapshot)->record_count <
		    profile_recording(whole)->record_count / 3);
}

static void the_window_moves_and_stays_small(void **state G_GNUC_UNUSED)
{
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GBytes) stream = churn_stream(seed, ROUNDS);
		OWNED(profile) *whole = profile_load_bytes("whole", stream, &load, NULL),
			       *paused = NULL;
		SCOPED(player)
		player = player_begin(
			stream, seed,
			(struct live_options){ .window_us = (int64_t)WINDOW_ROUNDS * ROUND_US,
					       .copies_stacks = seed % 2,
					       .restart_size = 1 });
		uint32_t end = 0;

		while (play_some(&player)) {
			assert_true(live_advance(player.live, player.now_us, false, NULL));

			OWNED(profile) *snapshot = live_snapshot(player.live, false);

			if (!snapshot || !snapshot->samples.count)
				continue;
			assert_in_range(assert_part_of(snapshot, whole), end, UINT32_MAX);
			end = assert_part_of(snapshot, whole);
			assert_small(snapshot, whole);
			assert_int_equal(snapshot->origin_ns, whole->first_ns);
			if (!paused && end > whole->samples.count / 4)
				paused = g_steal_pointer(&snapshot);
		}

		OWNED(profile) *last = finish_window(player.live);
		struct sample sample;

		assert_int_equal(assert_part_of(last, whole), whole->samples.count);
		assert_true(last->samples.count >
			    whole->samples.count / ROUNDS * (WINDOW_ROUNDS - 5));
		g_assert(paused);
		assert_part_of(paused, whole);
		assert_true(profile_row_sample(paused, 0, &sample));
		assert_int_equal(sample.origin.time_ns, paused->samples.time_ns[0]);
	}
}

static char *dump_of(struct profile *profile)
{
	OWNED(view) *view = letters_view(profile, "");
	OWNED(record_list) *list = record_list_new(view, &(struct record_query){ 0 }, NULL);
	OWNED(inspector) *inspector = inspector_new(profile, profile->sources);
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < list->count; i++) {
		struct record record = record_list_get(list, i);

		inspector_append_summary(inspector, &record, text);
		g_string_append_printf(text, " %zu\n",
				       inspector_describe(inspector, &record)->count);
	}
	return g_string_free(text, false);
}

static void *dump_on_thread(void *profile)
{
	return dump_of(profile);
}

static void a_snapshot_stays_as_it_was_while_the_window_moves(void **state G_GNUC_UNUSED)
{
	g_autoptr(GBytes) stream = churn_stream(5, ROUNDS);
	SCOPED(player)
	player = player_begin(
		stream, 5, (struct live_options){ .window_us = (int64_t)WINDOW_ROUNDS * ROUND_US });
	unsigned compared = 0;

	for (bool more = true; more;) {
		OWNED(profile) *snapshot = live_snapshot(player.live, true);
		g_autofree char *before = snapshot ? dump_of(snapshot) : NULL;
		g_autofree char *during = NULL;
		pthread_t reader;

		if (snapshot)
			assert_int_equal(pthread_create(&reader, NULL, dump_on_thread, snapshot),
					 0);
		for (int64_t until_us = player.now_us + (int64_t)WINDOW_ROUNDS * ROUND_US / 2;
		     more && player.now_us < until_us;) {
			more = play_some(&player);
			assert_true(live_advance(player.live, player.now_us, true, NULL));
		}
		if (!snapshot)
			continue;
		pthread_join(reader, (void **)&during);

		g_autofree char *after = dump_of(snapshot);

		assert_string_equal(during, before);
		assert_string_equal(after, before);
		compared += *before != '\0';
	}
	assert_true(compared > 3);
}

static void the_file_has_everything_and_opens_at_any_time(void **state G_GNUC_UNUSED)
{
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GBytes) stream = churn_stream(seed, ROUNDS / 2);
		OWNED(profile) *whole = profile_load_bytes("whole", stream, &load, NULL);

		sandbox_run("rm -f out.data");

		OWNED(output) *file = output_new("out.data", OUTPUT_RECORDING, NULL);
		SCOPED(player)
		player = player_begin(
			stream, seed,
			(struct live_options){ .out = { .file = file, .compress = seed % 2 },
					       .restart_size = 1 });

		while (play_some(&player))
			continue;

		OWNED(profile) *unfinished = profile_open("out.data", &load, NULL, NULL);

		assert_in_range(unfinished->samples.count, whole->samples.count * 9 / 10,
				whole->samples.count);
		assert_true(live_finish(player.live, NULL));

		OWNED(profile) *written = profile_open("out.data", &load, NULL, NULL);

		assert_int_equal(written->samples.count, whole->samples.count);
		assert_part_of(written, whole);
		assert_int_equal(written->faults.damage->len, 0);
		assert_int_equal(
			profile_recording(written)->record_count -
				profile_recording(written)->run_status_records,
			profile_recording(whole)->record_count -
				recording_type_count(profile_recording(whole), RECORD_HEADER_ATTR) -
				recording_type_count(profile_recording(whole),
						     RECORD_HEADER_FEATURE));
		assert_int_equal(live_result(player.live).totals.samples, whole->samples.count);
	}
}

/* LIVE_SEEDS=N tries more. */
static void damage_gives_no_more_samples_than_were_sent(void **state G_GNUC_UNUSED)
{
	const char *seeds = g_getenv("LIVE_SEEDS");
	g_autoptr(GBytes) clean = churn_stream(0, ROUNDS / 8);
	OWNED(profile) *whole = profile_load_bytes("whole", clean, &load, NULL);
	size_t size = g_bytes_get_size(clean);

	for (guint32 seed = 0; seed < (seeds ? g_ascii_strtoull(seeds, NULL, 10) : 60); seed++) {
		uint8_t *bytes = g_memdup2(g_bytes_get_data(clean, NULL), size);
		g_autoptr(GBytes) stream = g_bytes_new_take(bytes, size);
		SCOPED(player)
		player = player_begin(
			stream, seed,
			(struct live_options){ .window_us = (int64_t)WINDOW_ROUNDS * ROUND_US,
					       .copies_stacks = seed % 2,
					       .restart_size = 1 });

		for (int i = 0; i < 20; i++)
			bytes[g_rand_int_range(player.random, 0, i ? (int)size : 400)] =
				(uint8_t)g_rand_int(player.random);
		while (play_some(&player) && live_advance(player.live, player.now_us, false, NULL))
			continue;

		OWNED(profile) *last = finish_window(player.live);

		assert_true(!last || last->samples.count <= whole->samples.count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_window_moves_and_stays_small),
		cmocka_unit_test(a_snapshot_stays_as_it_was_while_the_window_moves),
		cmocka_unit_test(the_file_has_everything_and_opens_at_any_time),
		cmocka_unit_test(damage_gives_no_more_samples_than_were_sent),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
