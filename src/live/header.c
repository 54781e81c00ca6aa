#include "live/header.h"

#include "format/feed.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static void add_record(GString *out, struct record_body body)
{
	(void)!record_encode(NULL, &body, (struct packer){ .out = out });
}

void header_add_events(const GArray *attrs, GString *out)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct packer packer = { .out = fields };

	for (guint i = 0; i < attrs->len; i++) {
		const struct attr *attr = &g_array_index(attrs, struct attr, i);

		g_string_truncate(fields, 0);
		attr_encode(attr, attr_trimmed_size(attr), packer);
		packer_number(packer, i + 1, sizeof(uint64_t));
		add_record(out, (struct record_body){ .type = RECORD_HEADER_ATTR,
						      .tagged.bytes = bytes_of_buffer(fields) });
	}
	for (guint i = 0; i < attrs->len; i++) {
		g_string_truncate(fields, 0);
		packer_string(packer, g_array_index(attrs, struct attr, i).name);
		add_record(out,
			   (struct record_body){ .type = RECORD_EVENT_UPDATE,
						 .tagged = { .tag = EVENT_UPDATE_NAME,
							     .id = i + 1,
							     .bytes = bytes_of_buffer(fields) } });
	}
}

void header_add_all_threads(GString *out)
{
	const struct {
		uint64_t count;
		int64_t tid;
		char name[16];
	} map = { .count = 1, .tid = -1 };

	add_record(out,
		   (struct record_body){ .type = RECORD_THREAD_MAP,
					 .tagged.bytes = { (const uint8_t *)&map, sizeof map } });
}

struct recording *header_open(const GArray *attrs)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct recording *recording = feed_begin("events", 1, false);

	header_add_events(attrs, out);

	g_autoptr(GBytes) records = g_bytes_new(out->str, out->len);

	feed_add(recording, records);
	feed_end(recording);
	if (!recording_read(recording, SIZE_MAX, NULL, NULL))
		g_assert_not_reached();
	return recording;
}

/* Empties the packer. */
static void add_feature(GString *out, enum feature feature, struct packer packer)
{
	add_record(out, (struct record_body){ .type = RECORD_HEADER_FEATURE,
					      .tagged = { .tag = feature,
							  .bytes = bytes_of_buffer(packer.out) } });
	g_string_truncate(packer.out, 0);
}

static void add_text(GString *out, enum feature feature, const char *text, struct packer packer)
{
	feature_put_string(packer, text);
	add_feature(out, feature, packer);
}

/* Reading all of cpuinfo takes milliseconds on a large machine. */
static void add_cpu_name(GString *out, struct packer packer)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256];

	while (file && fgets(line, sizeof line, file) && *line != '\n')
		if (g_str_has_prefix(line, "model name\t: "))
			add_text(out, FEATURE_CPU_DESCRIPTION, g_strstrip(strchr(line, ':') + 1),
				 packer);
	if (file)
		(void)fclose(file);
}

static void add_clock(GString *out, int64_t offset_ns, struct packer packer)
{
	const uint32_t version = 1;

	packer_number(packer, version, sizeof version);
	packer_number(packer, CLOCK_MONOTONIC, sizeof(uint32_t));
	packer_number(packer, (uint64_t)(1000 * g_get_real_time()), sizeof(uint64_t));
	packer_number(packer, (uint64_t)(1000 * g_get_monotonic_time() - offset_ns),
		      sizeof(uint64_t));
	add_feature(out, FEATURE_CLOCK_DATA, packer);
}

void header_add_features(int64_t clock_offset_ns, GString *out)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct packer packer = { .out = fields };
	struct utsname host = { 0 };

	uname(&host);
	add_text(out, FEATURE_HOSTNAME, host.nodename, packer);
	add_text(out, FEATURE_OS_RELEASE, host.release, packer);
	add_text(out, FEATURE_ARCH, host.machine, packer);
	add_cpu_name(out, packer);
	packer_number(packer, (uint64_t)sysconf(_SC_NPROCESSORS_CONF), sizeof(uint32_t));
	packer_number(packer, (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), sizeof(uint32_t));
	add_feature(out, FEATURE_CPU_COUNT, packer);
	packer_number(packer, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 1024,
		      sizeof(uint64_t));
	add_feature(out, FEATURE_TOTAL_MEMORY, packer);
	/* The command's own words may be secret. */
	packer_number(packer, 1, sizeof(uint32_t));
	add_text(out, FEATURE_COMMAND_LINE, "perfdive", packer);
	add_clock(out, clock_offset_ns, packer);
}
