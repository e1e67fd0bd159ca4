/* vici's format, and what charon is told of a tunnel. */
#include "pipeline/ike/connection.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

/* Such as "name{key=value list[a b ] } ". */
struct outline {
	char text[8192];
};

static struct outline outline_of(struct tp_vici_request request)
{
	static const struct {
		bool has_name, has_value;
		const char *mark;
	} elements[] = {
		[1] = {true, false, "{"}, [2] = {false, false, "} "}, [3] = {true, true, "="},
		[4] = {true, false, "["}, [5] = {false, true, ""},    [6] = {false, false, "] "},
	};
	const uint8_t *at = request.bytes + 2 + request.bytes[1];
	struct outline outline = {""};
	FILE *out = fmemopen(outline.text, sizeof(outline.text), "w");

	while (at < request.bytes + request.size) {
		uint8_t type = *at++;

		assert_in_range(type, 1, 6);
		if (elements[type].has_name)
			at += 1 + fprintf(out, "%.*s", at[0], at + 1);
		fputs(elements[type].mark, out);
		if (elements[type].has_value)
			at += 1 + fprintf(out, "%.*s ", at[0] << 8 | at[1], at + 2);
	}
	fclose(out);
	tp_vici_free(&request);
	return outline;
}

static void assert_says(const struct outline *outline, const char *part)
{
	if (!strstr(outline->text, part))
		fail_msg("'%s' is not in '%s'", part, outline->text);
}

static const struct tp_ike_config usual_ike = {
	.version = 2,
	.suite = {{{TP_AES256_GCM, TP_AES128_CBC}, 2}, {{TP_SHA256, TP_SHA512}, 2}},
	.groups = {{TP_ECP256, TP_MODP2048}, 2},
	.has_forward_secrecy = true,
	.lifetime_s = 14400,
	.key_lifetime_s = 3600,
};

static struct tp_tunnel_config tunnel_with(const struct tp_ike_config *ike)
{
	return (struct tp_tunnel_config){
		.local = {0xc0000201, TP_IPV4},
		.peer = {0xc0000202, TP_IPV4},
		.has_peer = true,
		.suite = ike->suite,
		.has_extended_sequence = ike->version == 2,
		.ike = ike,
	};
}

static struct outline connection_of(struct tp_tunnel_config tunnel)
{
	return outline_of(tp_request_connection(&tunnel, &(struct tp_credentials){0}, 7, false));
}

static void a_request_has_the_bytes_that_vici_expects(void **state UNUSED)
{
	static const char expected[] = "\0\2go\1\1s\3\1k\0\00242\4\1l\5\0\1\0\6\2";
	struct tp_vici_request request = tp_vici_begin("go");

	tp_vici_open_section(&request, "s");
	tp_vici_print(&request, "k", "%d", 42);
	tp_vici_open_list(&request, "l");
	tp_vici_add(&request, NULL, TP_BYTES("\0"));
	tp_vici_close_list(&request);
	tp_vici_close_section(&request);
	assert_int_equal(request.size, sizeof(expected) - 1);
	assert_memory_equal(request.bytes, expected, request.size);
	tp_vici_free(&request);
}

static void a_value_that_is_too_long_spoils_its_request(void **state UNUSED)
{
	static const uint8_t zeroes[TP_VICI_LARGEST_VALUE + 1];
	struct tp_vici_request request = tp_vici_begin("go");

	tp_vici_add(&request, "k", (struct tp_bytes){zeroes, sizeof(zeroes) - 1});
	assert_false(request.is_too_large);
	tp_vici_add(&request, "k", (struct tp_bytes){zeroes, sizeof(zeroes)});
	assert_true(request.is_too_large);
	tp_vici_free(&request);
}

static void only_a_whole_yes_is_a_success(void **state UNUSED)
{
	struct tp_bytes yes = TP_BYTES("\1\3\7success\0\3yes");
	struct tp_error error;

	assert_true(tp_vici_read_outcome(yes, &error));
	for (size_t size = 0; size < yes.size; size++)
		assert_false(tp_vici_read_outcome(tp_bytes_first(yes, size), &error));
	assert_false(
		tp_vici_read_outcome(TP_BYTES("\1\3\7success\0\2no\3\6errmsg\0\3why"), &error));
	assert_string_equal(error.text, "why");
}

static void ikev2_offers_a_proposal_for_each_cipher(void **state UNUSED)
{
	struct outline outline = connection_of(tunnel_with(&usual_ike));

	assert_says(&outline, " proposals[aes256gcm16-prfsha256-prfsha512-ecp256-modp2048 "
			      "aes128-sha256-sha512-ecp256-modp2048 ]");
	assert_says(&outline, "esp_proposals[aes256gcm16-ecp256-modp2048-esn-noesn "
			      "aes128-sha256-sha512-ecp256-modp2048-esn-noesn ]");
	assert_says(&outline, "local_ts[0.0.0.0/0 ::/0 ]");
	assert_says(&outline, "local{auth=psk id=192.0.2.1 } remote{auth=psk id=192.0.2.2 }");
}

static void ikev1_offers_each_combination(void **state UNUSED)
{
	struct tp_ike_config ike = usual_ike;

	ike.version = 1;
	ike.suite.ciphers = (struct tp_algorithm_list){{TP_3DES_CBC}, 1};
	ike.has_forward_secrecy = false;

	struct outline outline = connection_of(tunnel_with(&ike));

	assert_says(&outline, " proposals[3des-sha256-ecp256 3des-sha512-ecp256 "
			      "3des-sha256-modp2048 3des-sha512-modp2048 ]");
	assert_says(&outline, "esp_proposals[3des-sha256 3des-sha512 ]");
	assert_says(&outline, "local_ts[0.0.0.0/0 ]");
}

static void each_selector_is_a_child_with_time_to_rekey(void **state UNUSED)
{
	struct tp_selector_config selectors[2] = {0};
	struct tp_ike_config ike = usual_ike;
	struct tp_tunnel_config tunnel = tunnel_with(&ike);

	tp_prefix_parse("10.0.0.0/16", &selectors[1].local);
	tp_prefix_parse("10.1.0.0/16", &selectors[1].remote);
	tunnel.selectors = selectors;
	tunnel.selector_count = 2;
	ike.key_lifetime_s = 2;

	struct outline outline = connection_of(tunnel);

	assert_says(&outline, "2{reqid=2 local_ts[10.0.0.0/16 ] remote_ts[10.1.0.0/16 ]");
	assert_says(&outline, "rekey_time=2 life_time=32 ");
}

static void a_peer_is_held_to_the_authorities_of_its_tunnel(void **state UNUSED)
{
	struct tp_credential each[] = {{TP_CERTIFICATE, NULL, TP_BYTES("ours")},
				       {TP_PRIVATE_KEY, NULL, TP_BYTES("secret")},
				       {TP_AUTHORITY, NULL, TP_BYTES("root")}};
	struct tp_credentials credentials = {.each = each, .count = 3};
	struct tp_ike_config ike = usual_ike;
	struct tp_tunnel_config tunnel = tunnel_with(&ike);

	ike.certificate = "ours.crt";
	ike.peer_id = "lyon";
	ike.needs_revocation_status = true;

	struct outline outline = outline_of(tp_request_connection(&tunnel, &credentials, 7, false));

	assert_says(&outline,
		    "local{auth=pubkey certs[ours ] } "
		    "remote{auth=pubkey-sha256-sha384-sha512-identity-rsa/pss-sha256-sha384-sha512 "
		    "id=lyon cacerts[root ] revocation=strict }");
}

static void two_lines_to_one_peer_are_twins_if_the_identities_are_names(void **state UNUSED)
{
	struct tp_ike_config ike = usual_ike;
	struct tp_tunnel_config first = tunnel_with(&ike), second = first;

	second.local.value += 256;
	ike.peer_id = "lyon";
	assert_false(tp_are_twins(&first, &second));
	ike.local_id = "paris";
	assert_true(tp_are_twins(&first, &second));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_has_the_bytes_that_vici_expects),
		cmocka_unit_test(a_value_that_is_too_long_spoils_its_request),
		cmocka_unit_test(only_a_whole_yes_is_a_success),
		cmocka_unit_test(ikev2_offers_a_proposal_for_each_cipher),
		cmocka_unit_test(ikev1_offers_each_combination),
		cmocka_unit_test(each_selector_is_a_child_with_time_to_rekey),
		cmocka_unit_test(a_peer_is_held_to_the_authorities_of_its_tunnel),
		cmocka_unit_test(two_lines_to_one_peer_are_twins_if_the_identities_are_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
