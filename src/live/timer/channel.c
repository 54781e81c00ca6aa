#include "live/timer/channel.h"

#include "base/text.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static void add_message(GString *out, enum message_kind kind, uint64_t time_ns,
			struct bytes payload)
{
	struct message_header header = { .kind = kind,
					 .size = (uint32_t)payload.size,
					 .time_ns = time_ns };

	text_append(out, &header, sizeof header);
	if (payload.size)
		text_append(out, payload.data, payload.size);
}

static void add_records(struct channel *channel)
{
	if (channel->records->len)
		add_message(channel->unsent, MESSAGE_RECORDS, 0, bytes_of_buffer(channel->records));
	g_string_truncate(channel->records, 0);
}

void channel_add(struct channel *channel, enum message_kind kind, uint64_t time_ns,
		 struct bytes payload)
{
	add_records(channel);
	add_message(channel->unsent, kind, time_ns, payload);
}

void channel_send(struct channel *channel)
{
	GString *unsent = channel->unsent;

	add_records(channel);
	if (!unsent->len)
		return;

	ssize_t size = send(channel->socket, unsent->str + channel->sent,
			    unsent->len - channel->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (size >= 0)
		channel->sent += (size_t)size;
	else if (errno != EAGAIN && errno != EINTR)
		channel->sent = unsent->len;
	if (channel->sent > unsent->len / 2) {
		g_string_erase(unsent, 0, (gssize)channel->sent);
		channel->sent = 0;
	}
}

static bool receive_all(int socket, void *to, size_t size)
{
	for (ssize_t got; size; size -= (size_t)got, to = (char *)to + got)
		if ((got = TEMP_FAILURE_RETRY(read(socket, to, size))) <= 0)
			return false;
	return true;
}

GBytes *channel_receive(int socket, struct message_header *header)
{
	if (!receive_all(socket, header, sizeof *header))
		return NULL;

	g_autofree void *payload = g_malloc(header->size);

	return receive_all(socket, payload, header->size)
		       ? g_bytes_new_take(g_steal_pointer(&payload), header->size)
		       : NULL;
}
