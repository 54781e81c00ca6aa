/* Attrs, build IDs and features, and the messages that stand for them. */
#include "format/layout/branch.h"
#include "format/layout/layouts.h"
#include "format/quipper/transfer.h"

enum {
	MAX_LISTED_CPUS = 8192,
	MAX_LISTED_PMUS = 64,
};

static void transfer_attr_flags(struct transfer *transfer, Quipper__Attr *message, uint64_t *flags)
{
	/* Those that the message has go by the kernel's names. */
	for (unsigned bit = 0; bit < 64; bit++) {
		const char *name = vocabulary_word(attr_flag_names, bit);
		const ProtobufCFieldDescriptor *field =
			name ? protobuf_c_message_descriptor_get_field_by_name(
				       message->base.descriptor, name)
			     : NULL;

		if (!field)
			continue;

		protobuf_c_boolean *value = G_STRUCT_MEMBER_P(message, field->offset);

		*value = (protobuf_c_boolean)transfer_bits(transfer, flags, bit, 1, *value != 0);
		G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = true;
	}
	BITS(transfer, message, precise_ip, flags, ATTR_PRECISE_IP, 2);
}

void transfer_attr(struct transfer *transfer, Quipper__Attr *message, struct attr *attr)
{
	COPY(transfer, message, type, attr->type);
	COPY(transfer, message, size, attr->size);
	COPY(transfer, message, config, attr->config);
	COPY(transfer, message, sample_type, attr->sample_type);
	COPY(transfer, message, read_format, attr->read_format);
	transfer_attr_flags(transfer, message, &attr->flags);
	COPY(transfer, message, bp_type, attr->bp_type);
	COPY(transfer, message, branch_sample_type, attr->branch_sample_type);
	COPY(transfer, message, sample_regs_user, attr->sample_regs_user);
	COPY(transfer, message, sample_stack_user, attr->sample_stack_user);

	/* Of each union, quipper writes the first member. */
	COPY(transfer, message, sample_period, attr->sample_period);
	COPY(transfer, message, wakeup_events, attr->wakeup);
	COPY(transfer, message, bp_addr, attr->config1);
	COPY(transfer, message, bp_len, attr->config2);
	if (transfer->outward)
		return;
	COPY(transfer, message, sample_freq, attr->sample_period);
	COPY(transfer, message, wakeup_watermark, attr->wakeup);
	COPY(transfer, message, config1, attr->config1);
	COPY(transfer, message, config2, attr->config2);
	attr->branch_sample_type &= ~(uint64_t)BRANCH_COUNTERS;
}

void transfer_build_id(struct transfer *transfer, Quipper__BuildId *message,
		       struct build_id_entry *entry)
{
	static const uint8_t zeros[4];
	struct build_id *id = &entry->id;
	struct bytes hash = { id->bytes, sizeof id->bytes };

	COPY(transfer, message, misc, entry->misc);
	COPY(transfer, message, pid, entry->machine_pid);
	entry->path = transfer_name(transfer, NAME(message, filename), entry->path);
	while (hash.size && memcmp(hash.data + hash.size - sizeof zeros, zeros, sizeof zeros) == 0)
		hash.size -= sizeof zeros;
	transfer_bytes(transfer, &message->has_build_id_hash, &message->build_id_hash, &hash);
	if (entry->misc & MISC_BUILD_ID_SIZE)
		COPY(transfer, message, size, id->size);
	if (transfer->outward)
		return;
	if (!id->size || id->size > sizeof id->bytes)
		id->size = sizeof id->bytes;
	if (hash.size)
		memcpy(id->bytes, hash.data, MIN(hash.size, id->size));
}

struct feature_job {
	struct transfer *transfer;
	enum feature feature;
	Quipper__Data *data;
	const struct recording *recording;
};

/* Each returns whether the message has the feature. */
typedef bool feature_fn(const struct feature_job *job);

static bool transfer_tracing_data(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	struct bytes bytes = cursor_rest(&transfer->in);

	if (transfer->strip_names || (!transfer->outward && !job->data->tracing_data))
		return false;

	Quipper__Tracing *message = PART(transfer, job->data->tracing_data, tracing);

	transfer_bytes(transfer, &message->has_tracing_data, &message->tracing_data, &bytes);
	packer_bytes(transfer->packer, bytes);
	return true;
}

static bool transfer_string(const struct feature_job *job)
{
	Quipper__Strings *strings = PART(job->transfer, job->data->string_metadata, strings);
	Quipper__Name **places[] = {
		[FEATURE_HOSTNAME] = &strings->hostname,
		[FEATURE_OS_RELEASE] = &strings->kernel_version,
		[FEATURE_VERSION] = &strings->perf_version,
		[FEATURE_ARCH] = &strings->architecture,
		[FEATURE_CPU_DESCRIPTION] = &strings->cpu_description,
		[FEATURE_CPU_ID] = &strings->cpu_id,
	};
	Quipper__Name **place = places[job->feature];

	if (!job->transfer->outward && !*place)
		return false;
	PART(job->transfer, *place, name);
	transfer_stream_name(job->transfer, NAME(*place, value), 0);
	return true;
}

static bool transfer_command_line(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	Quipper__Strings *strings = PART(transfer, job->data->string_metadata, strings);
	size_t count = transfer_count(transfer, 4, 4, strings->n_perf_command_line_token);
	const char **words = transfer_alloc(transfer, count + 1, sizeof *words);

	ROWS(transfer, strings, perf_command_line_token, name, count);
	for (size_t i = 0; i < count; i++)
		words[i] = transfer_stream_name(
			transfer, NAME(strings->perf_command_line_token[i], value), 0);

	char *whole = g_strjoinv(" ", (char **)words);

	g_ptr_array_add(transfer->arena, whole);
	PART(transfer, strings->perf_command_line_whole, name);
	transfer_name(transfer, NAME(strings->perf_command_line_whole, value), whole);
	return count > 0;
}

static bool transfer_cpu_count(const struct feature_job *job)
{
	Quipper__Data *data = job->data;

	ROWS(job->transfer, data, uint32_metadata, numbers32, 1);
	if (!data->n_uint32_metadata)
		return false;

	Quipper__Numbers32 *numbers = data->uint32_metadata[0];

	if (job->transfer->outward) {
		SET(numbers, type, job->feature);
		numbers->data =
			transfer_alloc(job->transfer, numbers->n_data = 2, sizeof(uint32_t));
	}
	for (size_t i = 0; i < numbers->n_data; i++)
		numbers->data[i] = (uint32_t)transfer_number(job->transfer, 4, numbers->data[i]);
	return numbers->type == job->feature;
}

/* Outward a new entry of uint64_metadata; inward the feature's, or NULL. */
static Quipper__Numbers64 *numbers_of_feature(const struct feature_job *job)
{
	Quipper__Data *data = job->data;

	if (job->transfer->outward) {
		if (!data->uint64_metadata)
			data->uint64_metadata =
				transfer_alloc(job->transfer, FEATURE_COUNT, sizeof(void *));

		Quipper__Numbers64 **entry = &data->uint64_metadata[data->n_uint64_metadata++];

		PART(job->transfer, *entry, numbers64);
		SET(*entry, type, job->feature);
	}
	for (size_t i = 0; i < data->n_uint64_metadata; i++)
		if (data->uint64_metadata[i]->type == job->feature)
			return data->uint64_metadata[i];
	return NULL;
}

/* A feature of `count` numbers: first `narrow` ones of 4 bytes, and the rest of `size`. */
static bool transfer_numbers(const struct feature_job *job, size_t count, size_t narrow,
			     size_t size)
{
	Quipper__Numbers64 *numbers = numbers_of_feature(job);

	if (job->transfer->outward)
		numbers->data =
			transfer_alloc(job->transfer, numbers->n_data = count, sizeof(uint64_t));
	for (size_t i = 0; numbers && i < MIN(numbers->n_data, count); i++)
		numbers->data[i] =
			transfer_number(job->transfer, i < narrow ? 4 : size, numbers->data[i]);
	return numbers;
}

static bool transfer_one_number(const struct feature_job *job)
{
	return transfer_numbers(job, 1, 0, 8);
}

static bool transfer_clock_data(const struct feature_job *job)
{
	return transfer_numbers(job, 4, 2, 8);
}

static bool transfer_run_times(const struct feature_job *job)
{
	return transfer_numbers(job, 5, 0, 8);
}

/* A string: its length, and 64 bytes. */
static bool transfer_boot_id(const struct feature_job *job)
{
	return !job->transfer->strip_names && transfer_numbers(job, 1 + 64, 1, 1);
}

/* The strings and their prefixes are separate lists here. */
static void transfer_siblings(struct transfer *transfer, char ***texts, size_t *text_count,
			      uint64_t **prefixes, size_t *prefix_count)
{
	size_t count = transfer_count(transfer, 4, 4, MAX(*text_count, *prefix_count));

	if (transfer->outward) {
		*texts = transfer_alloc(transfer, *text_count = count, sizeof **texts);
		*prefixes = transfer_alloc(transfer, *prefix_count = count, sizeof **prefixes);
	}
	for (size_t i = 0; i < count; i++) {
		char *stripped = NULL;
		protobuf_c_boolean has_prefix = true;
		struct name_field field = { i < *text_count ? &(*texts)[i] : &stripped, &has_prefix,
					    i < *prefix_count ? &(*prefixes)[i] : NULL };

		transfer_stream_name(transfer, field, 0);
	}
	if (transfer->strip_names)
		*text_count = 0;
}

static bool transfer_cpu_topology(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	struct cursor counts = recording_feature(job->recording, FEATURE_CPU_COUNT);
	uint32_t cpus = cursor_u32(&counts);

	if (!transfer->outward && !job->data->cpu_topology)
		return false;

	Quipper__CpuTopology *message = PART(transfer, job->data->cpu_topology, cpu_topology);

	transfer_siblings(transfer, &message->core_siblings, &message->n_core_siblings,
			  &message->core_siblings_md5_prefix, &message->n_core_siblings_md5_prefix);
	transfer_siblings(transfer, &message->thread_siblings, &message->n_thread_siblings,
			  &message->thread_siblings_md5_prefix,
			  &message->n_thread_siblings_md5_prefix);
	ROWS(transfer, message, available_cpus, cpu, transfer->in.left / 8 < cpus ? 0 : cpus);
	for (size_t i = 0; i < message->n_available_cpus; i++) {
		STREAM(transfer, message->available_cpus[i], core_id, 4);
		STREAM(transfer, message->available_cpus[i], socket_id, 4);
	}
	return true;
}

static bool transfer_numa_nodes(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	Quipper__Data *data = job->data;

	ROWS(transfer, data, numa_topology, node_topology,
	     transfer_count(transfer, 4, 24, data->n_numa_topology));
	for (size_t i = 0; i < data->n_numa_topology; i++) {
		STREAM(transfer, data->numa_topology[i], id, 4);
		STREAM(transfer, data->numa_topology[i], total_memory, 8);
		STREAM(transfer, data->numa_topology[i], free_memory, 8);
		transfer_stream_name(transfer, NAME(data->numa_topology[i], cpu_list), 0);
	}
	return data->n_numa_topology > 0;
}

static bool transfer_pmu_mappings(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	Quipper__Data *data = job->data;

	ROWS(transfer, data, pmu_mappings, pmu_mapping,
	     transfer_count(transfer, 4, 8, data->n_pmu_mappings));
	for (size_t i = 0; i < data->n_pmu_mappings; i++) {
		STREAM(transfer, data->pmu_mappings[i], type, 4);
		transfer_stream_name(transfer, NAME(data->pmu_mappings[i], name), 0);
	}
	return data->n_pmu_mappings > 0;
}

static bool transfer_groups(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	Quipper__Data *data = job->data;

	ROWS(transfer, data, group_desc, group_desc,
	     transfer_count(transfer, 4, 12, data->n_group_desc));
	for (size_t i = 0; i < data->n_group_desc; i++) {
		transfer_stream_name(transfer, NAME(data->group_desc[i], name), 0);
		STREAM(transfer, data->group_desc[i], leader_idx, 4);
		STREAM(transfer, data->group_desc[i], num_members, 4);
	}
	return data->n_group_desc > 0;
}

/* "0-2,8" is 0, 1, 2 and 8. */
static void list_cpus(struct transfer *transfer, const char *ranges, Quipper__HybridTopology *pmu)
{
	pmu->cpu_list = transfer_alloc(transfer, MAX_LISTED_CPUS, sizeof *pmu->cpu_list);
	for (char *at = (char *)ranges; g_ascii_isdigit(*at); at += *at == ',') {
		uint64_t cpu = g_ascii_strtoull(at, &at, 10);
		uint64_t last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : cpu;

		while (cpu <= last && pmu->n_cpu_list < MAX_LISTED_CPUS)
			pmu->cpu_list[pmu->n_cpu_list++] = (uint32_t)cpu++;
	}
}

static bool transfer_hybrid_topology(const struct feature_job *job)
{
	struct transfer *transfer = job->transfer;
	Quipper__Data *data = job->data;

	ROWS(transfer, data, hybrid_topology, hybrid_topology,
	     transfer_count(transfer, 4, 8, data->n_hybrid_topology));
	for (size_t i = 0; i < data->n_hybrid_topology; i++) {
		Quipper__HybridTopology *pmu = data->hybrid_topology[i];

		transfer_stream_name(transfer, NAME(pmu, pmu_name), 0);

		const char *ranges = transfer_stream_name(transfer, TEXT(pmu, cpus), 0);

		if (transfer->outward && i < MAX_LISTED_PMUS)
			list_cpus(transfer, ranges, pmu);
	}
	return data->n_hybrid_topology > 0;
}

/* A feature without a body is only a bit of the mask. */
static bool transfer_flag(const struct feature_job *job)
{
	return job->transfer->outward ||
	       (job->data->n_metadata_mask && job->data->metadata_mask[0] >> job->feature & 1);
}

static feature_fn *const features[FEATURE_COUNT] = {
	[FEATURE_TRACING_DATA] = transfer_tracing_data,
	[FEATURE_HOSTNAME] = transfer_string,
	[FEATURE_OS_RELEASE] = transfer_string,
	[FEATURE_VERSION] = transfer_string,
	[FEATURE_ARCH] = transfer_string,
	[FEATURE_CPU_COUNT] = transfer_cpu_count,
	[FEATURE_CPU_DESCRIPTION] = transfer_string,
	[FEATURE_CPU_ID] = transfer_string,
	[FEATURE_TOTAL_MEMORY] = transfer_one_number,
	[FEATURE_COMMAND_LINE] = transfer_command_line,
	[FEATURE_CPU_TOPOLOGY] = transfer_cpu_topology,
	[FEATURE_NUMA_TOPOLOGY] = transfer_numa_nodes,
	[FEATURE_BRANCH_STACK] = transfer_flag,
	[FEATURE_PMU_MAPPINGS] = transfer_pmu_mappings,
	[FEATURE_GROUPS] = transfer_groups,
	[FEATURE_HYBRID_TOPOLOGY] = transfer_hybrid_topology,
	[FEATURE_CLOCK_DATA] = transfer_clock_data,
	[FEATURE_BOOT_ID] = transfer_boot_id,
	[FEATURE_ORIGINAL_TIME] = transfer_one_number,
	[FEATURE_RUN_TIMES] = transfer_run_times,
};

bool feature_is_quipper_extension(enum feature feature)
{
	return feature == FEATURE_CLOCK_DATA || feature == FEATURE_BOOT_ID ||
	       feature == FEATURE_ORIGINAL_TIME || feature == FEATURE_RUN_TIMES;
}

bool transfer_feature(struct transfer *transfer, enum feature feature, Quipper__Data *data,
		      const struct recording *recording, struct bytes *body)
{
	struct feature_job job = { transfer, feature, data, recording };

	transfer_begin(transfer, *body, recording->swapped);
	if (!features[feature] || !features[feature](&job))
		return false;
	*body = transfer_end(transfer, *body);
	return true;
}
