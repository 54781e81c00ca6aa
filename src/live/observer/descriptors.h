/* The files and sockets that a sleeping thread's system call is about. */
#pragma once

#include "live/observer/look.h"

/* The first few (int); none for other calls. */
GArray *descriptors_of(const struct look *look);

/* A path, or such as "pipe:[7]". NULL if that cannot be read. The caller frees it. */
char *descriptor_target(const struct look *look, int fd);

/* The path that a call such as open was given; else NULL. The caller frees it. */
char *path_argument_of(const struct look *look);
