#include "live/timer/channel.h"

#include "base/text.h"

#include <errno.h>
#include <sys/socket.h>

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
