/* The addresses of a process's sockets. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* From "socket:[7]" to such as "tcp 10.0.0.1:4711 to 10.0.0.2:80", in the process's network. */
GHashTable *sockets_of(const char *proc, pid_t pid);
