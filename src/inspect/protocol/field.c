#include "inspect/protocol/field.h"

const char *tp_protocol_name(enum tp_protocol protocol)
{
	static const char *const names[TP_PROTOCOLS] = {
		[TP_PROTOCOL_UNDECIDED] = "unknown", [TP_PROTOCOL_OTHER] = "failed",
		[TP_PROTOCOL_HTTP] = "http",         [TP_PROTOCOL_DNS] = "dns",
		[TP_PROTOCOL_TLS] = "tls",           [TP_PROTOCOL_SSH] = "ssh",
		[TP_PROTOCOL_QUIC] = "quic",         [TP_PROTOCOL_FTP] = "ftp",
		[TP_PROTOCOL_SMTP] = "smtp",         [TP_PROTOCOL_SMB] = "smb",
	};

	return names[protocol];
}
