#include "support/fuzz_live.h"

#include "base/index.h"
#include "export/folded.h"
#include "live/arrivals.h"
#include "support/churn.h"
#include "support/fuzz_usage.h"

enum {
	WINDOW_US = 3000,
	LONGEST_PIECE = 2048
};

/* One microsecond passes for each byte. Without `cuts`, pieces are as large as they can be. */
static struct profile *play(struct bytes input, const struct live_options *options, GRand *cuts)
{
	OWNED(live) *live = live_new(options);
	struct arrivals *arrivals = arrivals_new(NULL);
	struct cursor rest = cursor_over(input, false);
	bool more = true, sound = true;

	while (more && sound) {
		size_t room;
		uint8_t *place = arrivals_room(arrivals, &room);
		size_t size = cuts ? 1 + g_rand_int(cuts) % LONGEST_PIECE : room;
		struct bytes piece = cursor_bytes(&rest, MIN(size, rest.left));
		int64_t now_us = 1 + (int64_t)(input.size - rest.left);

		memcpy(place, piece.data, piece.size);
		more = arrivals_commit(arrivals, piece.size, now_us) && rest.left;
		if (!more)
			arrivals_end(arrivals, now_us);
		arrivals_pass(arrivals, live, 0);
		sound = live_process(live, NULL) && live_advance(live, now_us, true, NULL);

		OWNED(profile) *snapshot = sound ? live_snapshot(live, true) : NULL;
	}
	arrivals_free(arrivals);

	OWNED(import) *import = sound && live_finish(live, NULL) ? live_take_import(live) : NULL;

	while (import && !import_is_done(import))
		if (!import_step(import, NULL))
			return NULL;
	return import ? import_finish(import, NULL) : NULL;
}

static char *folded_stacks(struct profile *profile)
{
	OWNED(selection) *selection = selection_new();
	OWNED(view) *view = view_new(profile, selection, NULL);
	OWNED(output) *output = output_new_memory();

	return view && folded_write(&(struct export_request){ .view = view }, output, NULL)
		       ? g_strdup(output->buffer->str)
		       : NULL;
}

/* Where the window holds everything, the cuts must not show in the result. */
size_t fuzz_live_run(const char *directory, struct bytes input)
{
	size_t choice = (size_t)XXH3_64bits(input.data, input.size);
	g_autoptr(GRand) cuts = g_rand_new_with_seed((guint32)choice);
	struct load_options load = {
		{ .symfs = (char *)directory, .kallsyms = (char *)"/dev/null" }, .jobs = 1
	};
	bool holds_all = choice % 2;
	struct live_options options = { "input", &load, holds_all ? INT32_MAX : WINDOW_US,
					.copies_stacks = choice % 4 == 0, .restart_size = 1 };

	if (!input.size)
		return 0;

	OWNED(profile) *cut = play(input, &options, cuts);
	OWNED(profile) *whole = holds_all ? play(input, &options, NULL) : NULL;
	size_t count = cut ? cut->samples.count : 0;

	if (cut && whole) {
		g_autofree char *got = folded_stacks(cut), *wanted = folded_stacks(whole);

		if (g_strcmp0(got, wanted) != 0)
			g_error("cut into pieces:\n%s\nwhole:\n%s", got, wanted);
	}
	return count + fuzz_use_profile(g_steal_pointer(&cut), "", choice / 4);
}

void fuzz_live_seed(GString *out)
{
	g_autoptr(GBytes) stream = churn_stream(1, 3);

	g_string_append_len(out, g_bytes_get_data(stream, NULL), (gssize)g_bytes_get_size(stream));
}
