/*
 * Files that a recorder opens as soon as they are mapped, so that a program has names although it
 * is deleted a moment later. Only the newest stay open, and those on new mounts as copies in
 * memory. Any thread may use it.
 */
#pragma once

#include "base/cleanup.h"
#include "format/record.h"

struct file_facts;

enum {
	MOST_HELD_FILES = 128
};

struct held_files *held_files_new(void);
void held_files_free(struct held_files *held);
DEFINE_OWNED(held_files);

/* By one thread at a time. */
void held_files_add(struct held_files *held, const struct mmap_record *map);

/* Paths that lead to the files which were mapped under this one, the newest first. */
GPtrArray *held_files_find(struct held_files *held, const char *path);

/* Where the facts are those of a copy, replaces them by the original's. */
void held_files_restore_facts(struct held_files *held, struct file_facts *facts);
