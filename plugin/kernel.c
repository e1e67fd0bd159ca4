/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel.h"

#include "associations.h"
#include "terms.h"

enum {
	LEAST_SPI = 256
};

/* charon does not say which way an SA goes, except as it adds it. So its two if_ids differ. */
static struct tp_keying_header message_about(const kernel_ipsec_sa_id_t *id,
					     enum tp_keying_kind kind)
{
	return (struct tp_keying_header){
		.kind = kind,
		.connection = id->if_id & ~(uint32_t)TP_OUTBOUND_IF_ID,
		.spi = ntohl(id->spi),
		.direction = id->if_id & TP_OUTBOUND_IF_ID ? TP_OUTBOUND : TP_INBOUND,
	};
}

/* The data plane refuses the rare one that is taken, and then the child is negotiated anew. */
static status_t get_spi(kernel_ipsec_t *kernel, host_t *source, host_t *destination,
			uint8_t protocol, uint32_t *spi)
{
	*spi = htonl(LEAST_SPI + arc4random_uniform(UINT32_MAX - LEAST_SPI));
	return SUCCESS;
}

static status_t get_cpi(kernel_ipsec_t *kernel, host_t *source, host_t *destination, uint16_t *cpi)
{
	*cpi = 0;
	return NOT_SUPPORTED;
}

static status_t add_sa(kernel_ipsec_t *kernel, kernel_ipsec_sa_id_t *id, kernel_ipsec_add_sa_t *sa)
{
	struct tp_keying_message message = {.header = message_about(id, TP_KEYING_INSTALL)};
	struct tp_sa_terms *terms = (void *)message.body;
	bool is_possible = tp_describe_sa(id, sa, terms);

	if (is_possible) {
		tp_associations_add(&message.header, id->dst, sa->lifetime);
		tp_channel_send(
			&message.header,
			(struct tp_bytes){message.body, tp_terms_size(terms->selector_count)});
	}
	memwipe(terms, sizeof(*terms));
	return is_possible ? SUCCESS : NOT_SUPPORTED;
}

static status_t update_sa(kernel_ipsec_t *kernel, kernel_ipsec_sa_id_t *id,
			  kernel_ipsec_update_sa_t *change)
{
	struct tp_keying_header header = message_about(id, TP_KEYING_MOVE);

	header.ends = tp_ends_of_sa(change->new_src, change->new_dst,
				    header.direction == TP_INBOUND, change->new_encap);
	tp_associations_move(&header, change->new_dst);
	tp_channel_send(&header, (struct tp_bytes){0});
	return SUCCESS;
}

static status_t query_sa(kernel_ipsec_t *kernel, kernel_ipsec_sa_id_t *id,
			 kernel_ipsec_query_sa_t *query, uint64_t *bytes, uint64_t *packets,
			 time_t *last_use)
{
	struct tp_keying_header name = message_about(id, TP_KEYING_USED);
	struct tp_use use;

	if (!tp_associations_get_use(&name, &use))
		return NOT_FOUND;
	*bytes = use.bytes;
	*packets = use.packets;
	*last_use = use.last;
	return SUCCESS;
}

static status_t del_sa(kernel_ipsec_t *kernel, kernel_ipsec_sa_id_t *id, kernel_ipsec_del_sa_t *sa)
{
	struct tp_keying_header header = message_about(id, TP_KEYING_REMOVE);

	if (tp_associations_remove(&header))
		tp_channel_send(&header, (struct tp_bytes){0});
	return SUCCESS;
}

static status_t ignore_policy(kernel_ipsec_t *kernel, kernel_ipsec_policy_id_t *id,
			      kernel_ipsec_manage_policy_t *policy)
{
	return SUCCESS;
}

/* charon then asks the SA. */
static status_t query_policy(kernel_ipsec_t *kernel, kernel_ipsec_policy_id_t *id,
			     kernel_ipsec_query_policy_t *query, time_t *last_use)
{
	*last_use = 0;
	return NOT_SUPPORTED;
}

static status_t refuse_flush(kernel_ipsec_t *kernel)
{
	return NOT_SUPPORTED;
}

static void destroy(kernel_ipsec_t *kernel)
{
	tp_associations_stop();
}

/* The calls that are left out are for the host's sockets, of which charon has none. */
kernel_ipsec_t *tp_kernel_create(void)
{
	static kernel_ipsec_t kernel = {
		.get_spi = get_spi,
		.get_cpi = get_cpi,
		.add_sa = add_sa,
		.update_sa = update_sa,
		.query_sa = query_sa,
		.del_sa = del_sa,
		.flush_sas = refuse_flush,
		.add_policy = ignore_policy,
		.query_policy = query_policy,
		.del_policy = ignore_policy,
		.flush_policies = refuse_flush,
		.destroy = destroy,
	};

	tp_associations_start();
	return &kernel;
}
