/* What inspection counts. Commands and metrics take their names and text from this list. */
#pragma once

#define TP_TALLY_LIST(X) \
	X(SESSIONS, "sessions", "Sessions that inspection has begun on.") \
	X(PROMOTED, "promoted", "Sessions that it has seen enough of, and let go.") \
	X(BYTES, "bytes", "Bytes of payload that it has seen.") \
	X(OVERFLOWS, "overflows", "Sessions that it could not follow within its limits.") \
	X(OVERLAPS, "overlaps", "TCP segments that contradicted earlier ones.") \
	X(ALERTS, "alerts", "Alerts that rules have raised.") \
	X(IDENTIFIED, "identified", "Sessions whose application was identified.") \
	X(FILTERED, "filtered", "Requests, handshakes and queries that a filter has blocked.") \
	X(EXPECTED, "expected", "Connections that gateways were told of.") \
	X(ARRIVED, "arrived", "Those of the expected connections that came.") \
	X(REFUSED, "refused", "Announcements that gateways have refused.")

enum tp_inspection_tally {
#define TP_TALLY_CONSTANT(constant, name, text) TP_TALLY_##constant,
	TP_TALLY_LIST(TP_TALLY_CONSTANT)
#undef TP_TALLY_CONSTANT
	TP_TALLIES,
};
