/* The build IDs of what runs on this machine. Each is empty where it cannot be read. */
#pragma once

#include "format/record.h"

/* From a file of notes in /sys, as the kernel and its modules have. */
struct build_id host_build_id(const char *notes_path);
struct build_id host_build_id_of_file(const char *path);
