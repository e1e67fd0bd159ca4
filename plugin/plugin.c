/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes Turnpike's data plane the kernel and the network of a charon that it has started. */
#include "kernel.h"
#include "listener.h"
#include "revocation_lists.h"
#include "shared_keys.h"
#include "socket.h"
#include "vici_service.h"
#include "vpn/keying.h"

__attribute__((visibility("default"))) plugin_t *turnpike_plugin_create(void);

static char *get_name(plugin_t *plugin)
{
	return "turnpike";
}

static bool attach(plugin_t *plugin, plugin_feature_t *feature, bool is_loading, void *unused)
{
	if (is_loading) {
		tp_shared_keys_start();
		tp_revocation_lists_start();
		charon->bus->add_listener(charon->bus, &tp_listener);
	} else {
		charon->bus->remove_listener(charon->bus, &tp_listener);
		tp_revocation_lists_stop();
		tp_shared_keys_stop();
	}
	return true;
}

/* charon insists on a "kernel-net", but works without its calls, since every connection names its
 * local address. */
static int get_features(plugin_t *plugin, plugin_feature_t *features[])
{
	static plugin_feature_t all[] = {
		PLUGIN_CALLBACK(attach, NULL),
		PLUGIN_PROVIDE(CUSTOM, "kernel-net"),
		PLUGIN_SDEPEND(CERT_DECODE, CERT_X509_CRL),
		PLUGIN_CALLBACK(kernel_ipsec_register, tp_kernel_create),
		PLUGIN_PROVIDE(CUSTOM, "kernel-ipsec"),
		PLUGIN_CALLBACK(socket_register, tp_socket_create),
		PLUGIN_PROVIDE(CUSTOM, "socket"),
	};

	*features = all;
	return countof(all);
}

static void destroy(plugin_t *plugin)
{
	lib->streams->remove_service(lib->streams, tp_vici_service_create);
}

/* After an upgrade, a data plane that still runs may speak another language. */
plugin_t *turnpike_plugin_create(void)
{
	static plugin_t plugin = {
		.get_name = get_name, .get_features = get_features, .destroy = destroy};

	if (!streq(lib->settings->get_str(lib->settings, "%s.plugins.turnpike.version", "",
					  lib->ns),
		   TP_VERSION))
		return NULL;
	lib->streams->add_service(lib->streams, TP_VICI_URI, tp_vici_service_create);
	return &plugin;
}
