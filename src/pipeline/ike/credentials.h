/* What an IKE tunnel's files hold. The data plane reads them, since charon may not. */
#pragma once

#include "base/bytes.h"
#include "config/tunnel.h"

enum tp_credential_kind {
	TP_SHARED_KEY,
	TP_PRIVATE_KEY,
	TP_CERTIFICATE,
	TP_AUTHORITY,
	TP_REVOCATION_LIST,
};

struct tp_credential {
	enum tp_credential_kind kind;
	const char *file; /* As the configuration has it, or NULL. */
	struct tp_bytes bytes;
};

/* A file of several authorities or lists gives one credential for each. */
struct tp_credentials {
	struct tp_credential *each;
	size_t count, capacity;
	uint64_t digest, revocation_digest; /* Of all but the revocation lists, and of those. */
};

/* Free them even after a failure. */
bool tp_credentials_read(const struct tp_ike_config *config, const char *state_dir,
			 struct tp_credentials *credentials, struct tp_error *error);
/* It wipes them. */
void tp_credentials_free(struct tp_credentials *credentials);
