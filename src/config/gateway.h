/* What the configuration knows of each application gateway. */
#pragma once

#include "config/model.h"

#include <netinet/in.h>

static inline const char *tp_gateway_name(enum tp_gateway gateway)
{
	static const char *const names[TP_GATEWAYS] = {
		[TP_GATEWAY_FTP] = "ftp", [TP_GATEWAY_TFTP] = "tftp", [TP_GATEWAY_SIP] = "sip"};

	return names[gateway];
}

static inline bool tp_gateway_reads(enum tp_gateway gateway, uint8_t protocol)
{
	return gateway == TP_GATEWAY_SIP   ? protocol == IPPROTO_TCP || protocol == IPPROTO_UDP
	       : gateway == TP_GATEWAY_FTP ? protocol == IPPROTO_TCP
					   : gateway == TP_GATEWAY_TFTP && protocol == IPPROTO_UDP;
}

/* Whether any session can have a gateway. */
bool tp_config_uses_gateways(const struct tp_config *config);
