/* What runs on this machine. A build ID is empty where it cannot be read. */
#pragma once

#include "format/record.h"

/* From a file of notes in /sys, as the kernel and its modules have. */
struct build_id host_build_id(const char *notes_path);
struct build_id host_build_id_of_file(const char *path);

/* Whether a program imports or holds any of these symbols, whose list ends with NULL. */
bool host_program_links(const char *path, const char *const *names);
