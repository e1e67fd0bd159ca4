/* Prints the tables of catalog.h as C, from the nDPI that the data plane is built with. */
#include <ctype.h>
#include <ndpi_api.h>
#include <stdio.h>
#include <stdlib.h>

/* The first stands for none. */
static const unsigned carriers[] = {
	NDPI_PROTOCOL_UNKNOWN,    NDPI_PROTOCOL_HTTP,        NDPI_PROTOCOL_HTTP_CONNECT,
	NDPI_PROTOCOL_HTTP_PROXY, NDPI_PROTOCOL_TLS,         NDPI_PROTOCOL_DTLS,
	NDPI_PROTOCOL_QUIC,       NDPI_PROTOCOL_STUN,        NDPI_PROTOCOL_NETBIOS,
	NDPI_PROTOCOL_GTP,        NDPI_PROTOCOL_SKYPE_TEAMS,
};

static void print_name(const char *prefix, const char *name)
{
	printf("\"%s", prefix);
	for (; *name; name++)
		putchar(tolower((unsigned char)*name));
	fputs("\", ", stdout);
}

static void print_applications(struct ndpi_detection_module_struct *module)
{
	const ndpi_proto_defaults_t *protocols = ndpi_get_proto_defaults(module);
	unsigned count = ndpi_get_num_supported_protocols(module);

	puts("const struct tp_application_entry tp_applications[] = {");
	for (unsigned i = 0; i < count; i++) {
		fputs("\t{", stdout);
		print_name("", protocols[i].protoName);
		print_name("category/", ndpi_category_get_name(module, protocols[i].protoCategory));
		puts("},");
	}
	printf("};\nconst unsigned tp_application_count = %u;\n", count);
	printf("_Static_assert(%u < 1 << TP_APPLICATION_NUMBER_BITS, \"numbers fit\");\n", count);
}

static void print_carriers(void)
{
	size_t count = sizeof(carriers) / sizeof(*carriers);

	puts("const uint16_t tp_carriers[] = {");
	for (size_t i = 0; i < count; i++)
		printf("\t%u,\n", carriers[i]);
	printf("};\nconst unsigned tp_carrier_count = %zu;\n", count);
}

int main(void)
{
	struct ndpi_detection_module_struct *module = ndpi_init_detection_module(ndpi_no_prefs);

	if (!module)
		return EXIT_FAILURE;
	puts("#include \"config/application/catalog.h\"");
	print_applications(module);
	print_carriers();
	ndpi_exit_detection_module(module);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
