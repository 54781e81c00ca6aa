/* Records made from /proc, as perf makes them for what ran before, with the first event's layout.
 */
#pragma once

#include "format/record.h"

#include <sys/types.h>

struct listing {
	GString *out;            /* NULL: nothing is written */
	const struct attr *attr; /* its flags say which kinds of record are wanted */
	const char *root;        /* holds proc, sys and lib; "" but for tests */
	GHashTable *build_ids;   /* of the files that were read, by device and inode */
	struct origin origin;    /* of the next records; zero for what ran before */
};

void listing_init(struct listing *listing, GString *out, const struct attr *attr, const char *root);
void listing_fini(struct listing *listing);

/* Their inodes may come to hold other files. */
void listing_forget_files(struct listing *listing);

void listing_add(const struct listing *listing, struct record_body body);

/* Writes MMAP2, with the build ID if there is one and the kernel's own records have them too. */
void listing_add_mapping(const struct listing *listing, uint16_t mode, struct mmap_record map);

/* The same for a line of a thread's maps, whose file it reads the build ID from. Returns it with
 * that. */
struct mmap_record listing_add_code(const struct listing *listing, struct mmap_record map,
				    pid_t tid);

/* For a command that waits before its exec. */
void listing_add_name(const struct listing *listing, pid_t pid);

/* Its threads, namespaces and code. */
void listing_add_process(const struct listing *listing, pid_t pid);

/* The first process that has these tells a reader which namespaces are not a container's. */
void listing_add_namespaces(const struct listing *listing, pid_t pid);

/* The kernel and its modules, unless their addresses are hidden. */
void listing_add_kernel(const struct listing *listing);
void listing_add_bpf_programs(const struct listing *listing);
void listing_add_cgroups(const struct listing *listing);
