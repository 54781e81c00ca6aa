#include "live/timer/mappings.h"

#include "base/clock.h"
#include "live/proc/maps.h"
#include "live/proc/processes.h"
#include "live/python/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Stands for the time in which nobody knows which of two files was mapped at an address. */
#define REPLACED_NAME "[replaced]"

enum {
	OLDEST_NS = 50000000,
	FREE_READINGS = 8, /* for a program's start */

	/* A reading may take one part in so many of the time; the second, when it is surely needed.
	 */
	READING_PARTS = 200,
	URGENT_READING_PARTS = 20,
};

struct code_range {
	struct address_range range; /* first, for compare_with_range */
	uint64_t identity;          /* of the file, and of where its start would lie */
};

struct mappings {
	pid_t pid;
	int sizes;    /* its statm */
	GArray *all;  /* struct address_range */
	GArray *code; /* struct code_range */
	struct address_range main_stack;

	uint64_t size; /* of all but its data, at the last reading */
	uint64_t read_ns, same_size_ns;
	uint64_t cost_ns; /* of that reading */
	unsigned read_count;
	bool replaces_code; /* it has done so before */
	bool hints_at_python;
};

struct mappings *mappings_new(pid_t pid)
{
	struct mappings mappings = { .pid = pid,
				     .sizes = task_file_open(pid, pid, "statm"),
				     .all = g_array_new(false, false, sizeof(struct address_range)),
				     .code = g_array_new(false, false, sizeof(struct code_range)) };

	return g_memdup2(&mappings, sizeof mappings);
}

void mappings_free(struct mappings *mappings)
{
	if (mappings->sizes >= 0)
		close(mappings->sizes);
	g_array_unref(mappings->all);
	g_array_unref(mappings->code);
	g_free(mappings);
}

/* Its first number is the whole size, and its sixth that of the data. */
static uint64_t read_size(const struct mappings *mappings)
{
	char text[128], *rest = text;
	uint64_t numbers[6];

	read_start(mappings->sizes, text, sizeof text);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		numbers[i] = g_ascii_strtoull(rest, &rest, 10);
	return numbers[0] - numbers[5];
}

static int compare_with_range(const void *address, const void *range)
{
	const struct address_range *known = range;

	return (*(const uint64_t *)address >= known->end) -
	       (*(const uint64_t *)address < known->start);
}

struct address_range mappings_find(const struct mappings *mappings, uint64_t address)
{
	const struct address_range *found =
		mappings->all->len ? bsearch(&address, mappings->all->data, mappings->all->len,
					     sizeof *found, compare_with_range)
				   : NULL;

	return found ? *found : (struct address_range){ 0 };
}

bool mappings_have_code(const struct mappings *mappings, uint64_t address)
{
	return mappings->code->len && bsearch(&address, mappings->code->data, mappings->code->len,
					      sizeof(struct code_range), compare_with_range);
}

bool mappings_take_python_hint(struct mappings *mappings)
{
	bool hints = mappings->hints_at_python;

	mappings->hints_at_python = false;
	return hints;
}

struct address_range mappings_main_stack(const struct mappings *mappings)
{
	return mappings->main_stack;
}

struct reading {
	struct mappings *mappings;
	struct mappings_check check;
	const struct code_range *old, *old_end; /* those that do not end before the current one */
	uint64_t certain_ns;                    /* until when the old ones surely held */
};

static void list_at(const struct reading *reading, struct mmap_record map, uint64_t time_ns)
{
	struct listing *listing = reading->check.listing;

	listing->origin = (struct origin){ .pid = map.pid,
					   .tid = map.tid,
					   .time_ns = MAX(time_ns, reading->check.earliest_ns) };
	listing_add_code(listing, map, reading->check.tid);
}

static void take_code(struct reading *reading, struct mmap_record map)
{
	struct mappings *mappings = reading->mappings;
	struct code_range code = { .range = { map.start, map.start + map.length },
				   .identity =
					   map.inode ? (map.inode << 32 ^ (map.start - map.pgoff)) +
							       g_str_hash(map.path)
						     : 0 };
	bool is_known = false, replaces = false;

	/* A file that is deleted gets another path. */
	if (g_str_has_suffix(map.path, " (deleted)")) {
		g_autofree char *path =
			g_strndup(map.path, strlen(map.path) - strlen(" (deleted)"));

		code.identity += (uint64_t)g_str_hash(path) - g_str_hash(map.path);
	}
	while (reading->old < reading->old_end && reading->old->range.end <= code.range.start)
		reading->old++;
	for (const struct code_range *old = reading->old;
	     old < reading->old_end && old->range.start < code.range.end; old++) {
		replaces |= old->identity != code.identity;
		is_known |= old->identity == code.identity &&
			    old->range.start <= code.range.start &&
			    old->range.end >= code.range.end;
	}
	g_array_append_val(mappings->code, code);
	mappings->replaces_code |= replaces;
	mappings->hints_at_python |= !is_known && python_is_hinted_by(map.path);
	if (replaces)
		list_at(reading,
			(struct mmap_record){ .pid = map.pid,
					      .tid = map.tid,
					      .start = map.start,
					      .length = map.length,
					      .prot = map.prot,
					      .flags = map.flags,
					      .path = REPLACED_NAME },
			reading->certain_ns + 1);
	if (!is_known)
		list_at(reading, map, replaces ? reading->check.now_ns : mappings->read_ns + 1);
}

static void take_lines(struct reading *reading, char *text)
{
	struct mappings *mappings = reading->mappings;
	struct mmap_record map = { .pid = (uint32_t)mappings->pid, .tid = (uint32_t)mappings->pid };

	g_array_set_size(mappings->all, 0);
	for (uint64_t last_end = 0; maps_take_line(&text, &map);
	     last_end = map.start + map.length) {
		struct address_range range = { map.start, map.start + map.length };

		g_array_append_val(mappings->all, range);
		if (strcmp(map.path, "[stack]") == 0)
			mappings->main_stack = (struct address_range){ last_end, range.end };
		if (map.prot & PROT_EXEC)
			take_code(reading, map);
	}
}

static void read_all(struct mappings *mappings, struct mappings_check check, uint64_t size)
{
	uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	g_autofree char *text = read_text(PROC "/%d/task/%d/maps", mappings->pid, check.tid);

	if (!text || !*text)
		return;

	g_autoptr(GArray) old = mappings->code;
	struct reading reading = {
		.mappings = mappings,
		.check = check,
		.old = (const void *)old->data,
		.certain_ns = size == mappings->size ? mappings->read_ns : mappings->same_size_ns,
	};

	reading.old_end = old->len ? reading.old + old->len : reading.old;
	mappings->code = g_array_new(false, false, sizeof(struct code_range));
	take_lines(&reading, text);
	mappings->size = size;
	mappings->read_ns = mappings->same_size_ns = check.now_ns;
	if (++mappings->read_count >= FREE_READINGS)
		mappings->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

void mappings_check(struct mappings *mappings, struct mappings_check check)
{
	uint64_t age_ns = check.now_ns - mappings->read_ns;
	uint64_t parts = check.doubt == MAPPINGS_LACKING ? URGENT_READING_PARTS : READING_PARTS;

	if (check.doubt != MAPPINGS_AT_END && age_ns < parts * mappings->cost_ns)
		return;

	uint64_t size = read_size(mappings);
	bool is_old = mappings->replaces_code || age_ns >= OLDEST_NS;

	if (size != mappings->size || !mappings->read_count || check.doubt == MAPPINGS_LACKING ||
	    (check.doubt == MAPPINGS_IN_USE && is_old))
		read_all(mappings, check, size);
	else
		mappings->same_size_ns = check.now_ns;
}
