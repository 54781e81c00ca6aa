/*
 * A file that is open or mapped keeps its mount busy, so a recorded program could not unmount what
 * it has mounted. A recorder therefore notes the mounts at its start, and copies files on others.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	MOST_COPIED_BYTES = 256 << 20 /* of held files, and again of files that are in use */
};

/* Notes those that a process sees. Call it only while no other thread reads files. */
void mounts_note(pid_t pid);

/* Whether mounts were noted, and that of the open file is not among them. */
bool is_on_new_mount(int fd);
