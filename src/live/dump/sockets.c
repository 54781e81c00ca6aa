#include "live/dump/sockets.h"

#include "live/proc/processes.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

enum {
	WORD_DIGITS = 8,
	INET_INODE_FIELD = 9,
	UNIX_INODE_FIELD = 6,
};

/* The kernel prints the address as words in its own byte order, a colon, and the port. */
static void append_endpoint(GString *out, const char *text)
{
	size_t count = MIN(strcspn(text, ":") / WORD_DIGITS, 4);
	uint32_t words[4] = { 0 };
	char address[INET6_ADDRSTRLEN] = "";

	for (size_t i = 0; i < count; i++) {
		char digits[WORD_DIGITS + 1];

		g_strlcpy(digits, text + i * WORD_DIGITS, sizeof digits);
		words[i] = (uint32_t)g_ascii_strtoull(digits, NULL, 16);
	}
	inet_ntop(count > 1 ? AF_INET6 : AF_INET, words, address, sizeof address);
	g_string_append_printf(out, count > 1 ? "[%s]:%u" : "%s:%u", address,
			       (unsigned)g_ascii_strtoull(strchr(text, ':') + 1, NULL, 16));
}

static char *describe_inet(const char *protocol, char **fields)
{
	GString *out = g_string_new(NULL);

	g_string_printf(out, "%.3s ", protocol);
	append_endpoint(out, fields[1]);
	if (!g_str_has_suffix(fields[2], ":0000"))
		append_endpoint(g_string_append(out, " to "), fields[2]);
	return g_string_free(out, false);
}

static void add_line(GHashTable *sockets, const char *protocol, char *line)
{
	char *fields[INET_INODE_FIELD + 1] = { NULL }, *rest = NULL;
	bool is_unix = strcmp(protocol, "unix") == 0;
	size_t inode = is_unix ? UNIX_INODE_FIELD : INET_INODE_FIELD;

	for (size_t i = 0; i <= inode; i++)
		if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
			return;
	if (is_unix || (strchr(fields[1], ':') && strchr(fields[2], ':')))
		g_hash_table_insert(
			sockets, g_strdup_printf("socket:[%s]", fields[inode]),
			is_unix ? g_strconcat("unix socket", *rest ? " " : NULL, rest, NULL)
				: describe_inet(protocol, fields));
}

GHashTable *sockets_of(const char *proc, pid_t pid)
{
	static const char *const protocols[] = { "tcp", "tcp6", "udp", "udp6", "unix" };
	GHashTable *sockets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
		g_autofree char *text = read_text("%s/%d/net/%s", proc, pid, protocols[i]);

		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			add_line(sockets, protocols[i], line);
	}
	return sockets;
}
