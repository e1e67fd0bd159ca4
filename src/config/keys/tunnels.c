/* The keys of tunnels. */
#include "config/keys/vocabulary.h"

/* clang-format off */

#define ONE_OR_MORE(words) \
	EITHER(CHOICE(words, NO_DEFAULT), LIST(CHOICE(words, NO_DEFAULT), 1, TP_MOST_CHOICES))
#define FILES LIST(ANY_TEXT, 1, 16)

static const struct tp_field selector[] = {
	REQUIRED("local", ANY_TEXT, "A prefix on this side."),
	REQUIRED("remote", ANY_TEXT, "A prefix on the peer's side."),
	{0},
};

static const struct tp_field manual_keys[] = {
	REQUIRED("spi", INTEGER(256, UINT32_MAX, NO_DEFAULT), "The security parameter index."),
	REQUIRED("encryption-key", SECRET, "In hex. For GCM and ChaCha20 it ends with the salt."),
	OPTIONAL("integrity-key", SECRET, "In hex. A CBC cipher needs it."),
	{0},
};

static const struct tp_field manual[] = {
	REQUIRED("inbound", RECORD(manual_keys), "For what the peer sends."),
	REQUIRED("outbound", RECORD(manual_keys), "For what is sent to the peer."),
	OPTIONAL("encapsulate", BOOLEAN(false), "Send ESP in UDP, between ports 4500."),
	{0},
};

static const struct tp_choice revocation_modes[] = {{"if-known", false}, {"strict", true}, {0}};

static const struct tp_field ike[] = {
	OPTIONAL("version", INTEGER(1, 2, 2), "The version of IKE."),
	OPTIONAL("initiate", BOOLEAN(true), "Bring the tunnel up, and not only wait for the peer."),
	OPTIONAL("pre-shared-key", SECRET, "The secret that both ends prove."),
	OPTIONAL("certificate", ANY_TEXT, "A file with this end's X.509 certificate."),
	OPTIONAL("private-key", RECORD(tp_secret_file_keys), "The certificate's key."),
	OPTIONAL("authorities", FILES, "Files with the certificates that may vouch for the peer."),
	OPTIONAL("revocation-lists", FILES, "Files with CRLs of those authorities."),
	OPTIONAL("revocation", CHOICE(revocation_modes, false),
		 "With strict, a certificate is refused unless a current revocation list covers it."),
	OPTIONAL("local-id", ANY_TEXT, "This end's identity; else its address or certificate's."),
	OPTIONAL("peer-id", ANY_TEXT, "The identity that the peer must prove; else its address."),
	OPTIONAL("encryption", ONE_OR_MORE(tp_cipher_words), "Ciphers for IKE itself."),
	OPTIONAL("integrity", ONE_OR_MORE(tp_integrity_words), "Hashes for IKE itself."),
	OPTIONAL("groups", ONE_OR_MORE(tp_group_words), "Diffie-Hellman groups."),
	OPTIONAL("forward-secrecy", BOOLEAN(true), "Make each new ESP key with one of the groups."),
	OPTIONAL("lifetime", INTEGER(10, TP_MAX_TIMEOUT_S, 14400),
		 "Seconds after which IKE's own keys are renewed."),
	OPTIONAL("key-lifetime", INTEGER(2, TP_MAX_TIMEOUT_S, 3600),
		 "Seconds after which the ESP keys are renewed."),
	OPTIONAL("dead-peer", INTEGER(0, 3600, 10),
		 "Seconds of silence before the peer is asked for a sign of life; 0 for never."),
	{0},
};

const struct tp_field tp_tunnel_keys[] = {
	REQUIRED("interface", ANY_TEXT, "The interface at which this end is."),
	OPTIONAL("local", ANY_TEXT, "Which of its addresses; else the first of the peer's family."),
	REQUIRED("peer", ANY_TEXT, "The other end's address, or any."),
	OPTIONAL("selectors", LIST(RECORD(selector), 1, TP_MOST_SELECTORS),
		 "The traffic that it carries; all if left out."),
	OPTIONAL("encryption", ONE_OR_MORE(tp_cipher_words), "Ciphers for ESP, the preferred first."),
	OPTIONAL("integrity", ONE_OR_MORE(tp_integrity_words), "Hashes for ESP with a CBC cipher."),
	OPTIONAL("legacy-algorithms", BOOLEAN(false), "Allow 3DES, SHA-1, MD5 and small groups."),
	OPTIONAL("extended-sequence", BOOLEAN(NO_DEFAULT),
		 "Use sequence numbers of 64 bits. The default is to offer them in IKEv2 alone."),
	OPTIONAL("replay-window", INTEGER(0, TP_LARGEST_REPLAY_WINDOW, 4096),
		 "How many packets late one may come; 0 lets replayed packets in."),
	OPTIONAL("ike", RECORD(ike), "Keys come from IKE."),
	OPTIONAL("manual", RECORD(manual), "Keys are given here."),
	{0},
};
