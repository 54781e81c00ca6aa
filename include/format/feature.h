/*
 * The optional sections that say where and how a recording was made. They stay as bytes in the
 * recording's byte order until somebody needs them; see also feature_describe.
 */
#pragma once

#include "format/cursor.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OS_RELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPU_COUNT,
	FEATURE_CPU_DESCRIPTION,
	FEATURE_CPU_ID,
	FEATURE_TOTAL_MEMORY,
	FEATURE_COMMAND_LINE,
	FEATURE_EVENTS,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUPS,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHES,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEMORY_TOPOLOGY,
	FEATURE_CLOCK_RESOLUTION,
	FEATURE_DIRECTORY,
	FEATURE_BPF_PROGRAMS,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSION,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAINS,
	FEATURE_ELF_MACHINE,
	FEATURE_CACHE_LINE_SIZE,
	FEATURE_MEMORY_RANGES,
	FEATURE_BOOT_ID,

	/* simpleperf's */
	FEATURE_FILE = 128,
	FEATURE_META_INFO,
	FEATURE_DEBUG_UNWIND,
	FEATURE_DEBUG_UNWIND_FILE,
	FEATURE_FILE2,
	FEATURE_ETM_BRANCH_LIST,
	FEATURE_INIT_MAP,

	/*
	 * perfdive's own: the `mtime_ns` of the original recording, to detect binaries that
	 * changed.
	 */
	FEATURE_ORIGINAL_TIME = 240,

	/* Only in quipper's messages: a run_status's four times and its flags, 8 bytes each. */
	FEATURE_RUN_TIMES,

	FEATURE_COUNT = 256,
};

/* As `info` shows it; NULL for an unknown feature. */
const char *feature_name(enum feature feature);

/* Whether it is about the layout of one file, or repeats the attrs or build IDs. */
bool feature_describes_container(enum feature feature);

/* The strings in features have a length before them and padding behind. */
static inline struct bytes feature_read_string(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_u32(cursor));
}

void feature_put_string(struct packer packer, const char *text);
