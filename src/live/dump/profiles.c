#include "live/dump/profiles.h"

#include "format/feed.h"
#include "live/header.h"
#include "live/observer/samples.h"
#include "live/permissions.h"
#include "live/proc/listing.h"

enum {
	SHORTEST_US = 20000,
	LONGEST_US = 1000000,
	TURN_US = 8000, /* for which the scheduler may run one thread */
};

static void add_header(GString *out, const GArray *pids)
{
	struct attr attr = idle_event();
	g_autoptr(GArray) attrs = g_array_new(false, false, sizeof attr);
	SCOPED(listing) listing;

	attr.name = (char *)"dummy";
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr.flags |= ATTR_BIT(ATTR_SAMPLE_ID_ALL) | ATTR_BIT(ATTR_BUILD_ID);
	g_array_append_val(attrs, attr);
	header_add_events(attrs, out);
	header_add_features(0, out);
	sleepers_add_attr(out);
	listing_init(&listing, out, &attr, "");
	for (guint i = 0; i < pids->len; i++)
		listing_add_process(&listing, g_array_index(pids, pid_t, i));
}

struct profile *profile_of_sleepers(const GArray *pids, const GArray *looks,
				    const GString *functions, const struct load_options *load,
				    GError **error)
{
	GString *out = g_string_new(NULL);
	struct recording *recording = feed_begin("stacks", load->jobs, false);
	uint64_t now_ns = 1000 * (uint64_t)g_get_monotonic_time();

	add_header(out, pids);
	g_string_append_len(out, functions->str, (gssize)functions->len);
	for (guint i = 0; i < looks->len; i++)
		if (look_is_asleep(&g_array_index(looks, struct look, i)))
			sleepers_add_sample(out, &g_array_index(looks, struct look, i),
					    (struct stretch){ .from_ns = now_ns - 1,
							      .to_ns = now_ns,
							      .seen_ns = now_ns },
					    false);

	g_autoptr(GBytes) records = g_string_free_to_bytes(out);

	feed_add(recording, records);
	feed_end(recording);
	return profile_load(recording, load, NULL, error);
}

static struct profile *finish(struct live *live, GError **error)
{
	OWNED(import) *import = live_finish(live, error) ? live_take_import(live) : NULL;

	while (import && !import_is_done(import))
		if (!import_step(import, error))
			return NULL;
	return import ? import_finish(import, error) : NULL;
}

bool short_recording_take(struct short_recording *recording, const char *pids,
			  unsigned running_count, const struct load_options *load, GError **error)
{
	static char *no_flags[] = { NULL };
	struct recorder_options options = {
		.pids = pids, .no_inherit = true, .call_graph = "dwarf", .perf_flags = no_flags
	};
	struct live_options live = { .name = "stacks",
				     .load = load,
				     .window_us = G_TIME_SPAN_HOUR };

	recording->recorder = recorder_start(&options, error);
	if (!recording->recorder || !recorder_run_command(recording->recorder, error))
		return false;
	g_usleep(MIN(SHORTEST_US + (uint64_t)TURN_US * running_count / g_get_num_processors(),
		     LONGEST_US));
	recorder_stop(recording->recorder);
	recorder_prepare_live(recording->recorder, &live);
	recording->live = live_new(&live);
	while (recorder_pass_records(recording->recorder, recording->live))
		if (!live_process(recording->live, error))
			return false;
	return (recording->profile = finish(recording->live, error));
}

void short_recording_fini(struct short_recording *recording)
{
	g_clear_pointer(&recording->profile, profile_free);
	g_clear_pointer(&recording->live, live_free);
	g_clear_pointer(&recording->recorder, recorder_free);
}
