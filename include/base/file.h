/*
 * Opening files that a recording names. Such a path can be a FIFO, a device or a directory, and
 * merely opening some of those blocks or has effects, so only regular files get through.
 * Each file that is opened here is noted as an input, which no output may replace.
 */
#pragma once

#include "base/error.h"

/* A read-only descriptor, or -1 with an error that gives the cause but not the path. */
MUST_CHECK int file_open_regular(const char *path, GError **error);

/* Maps a regular file. Errors are as for file_open_regular. */
MUST_CHECK GMappedFile *file_map_regular(const char *path, GError **error);

/* Protects an input that was opened in another way from being overwritten. */
void file_note_input(const char *path);

/* These two compare the files, whatever names and links lead to them. */
bool file_is_input(const char *path);
bool file_is_same(const char *path, const char *other);

/*
 * Follows symbolic links, also to a file that does not exist yet. Gives the descriptor that the
 * path stands for, as /dev/stdout does, or -1. Opening that anew would lose its position.
 */
int file_follow_links(char **path);

/*
 * False, with EWOULDBLOCK, if another has locked the path, which need not exist. Closing `*lock`
 * releases it; that is -1 where the directory cannot be read.
 */
MUST_CHECK bool file_lock_path(const char *path, int *lock);

/*
 * Keeps a file from getting the number of a closed standard stream, and so its text. Reads and
 * writes of such a stream still fail, and a child still finds it closed.
 */
void file_reserve_standard_descriptors(void);
