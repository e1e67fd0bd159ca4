#include "junos/filters/box.h"

#include "junos/values.h"

static const struct tp_range_set all_numbers = {&(struct tp_range){0, UINT16_MAX}, 1, 1};

GPtrArray *tp_srx_boxes(void)
{
	return g_ptr_array_new_with_free_func(tp_srx_box_free);
}

struct tp_srx_box *tp_srx_box_whole(enum tp_family family)
{
	const tp_u128 lasts[TP_SRX_AXES] = {tp_family_last(family), tp_family_last(family),
					    tp_srx_service_number(UINT8_MAX, UINT16_MAX),
					    UINT16_MAX};
	struct tp_srx_box *box = g_new0(struct tp_srx_box, 1);

	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++)
		tp_range_set_add(&box->on[axis], 0, lasts[axis]);
	return box;
}

struct tp_srx_box *tp_srx_box_copy(const struct tp_srx_box *box)
{
	struct tp_srx_box *copy = g_new0(struct tp_srx_box, 1);

	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++)
		tp_range_set_add_all(&copy->on[axis], &box->on[axis]);
	return copy;
}

void tp_srx_box_free(void *box)
{
	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++)
		tp_range_set_clear(&((struct tp_srx_box *)box)->on[axis]);
	g_free(box);
}

static bool is_empty(const struct tp_srx_box *box)
{
	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++)
		if (box->on[axis].count == 0)
			return true;
	return false;
}

void tp_srx_boxes_add(GPtrArray *boxes, struct tp_srx_box *box)
{
	if (is_empty(box))
		tp_srx_box_free(box);
	else
		g_ptr_array_add(boxes, box);
}

void tp_srx_intersect(struct tp_range_set *set, const struct tp_range_set *other)
{
	struct tp_range_set outside = {0};

	tp_range_set_add_all(&outside, set);
	tp_range_set_subtract(&outside, other);
	tp_range_set_subtract(set, &outside);
	tp_range_set_clear(&outside);
}

/* Each piece is within `common` on the axes before its own, and outside it on that. */
static void add_pieces(GPtrArray *pieces, const struct tp_srx_box *box,
		       const struct tp_srx_box *common)
{
	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++) {
		struct tp_srx_box *piece = tp_srx_box_copy(box);

		for (enum tp_srx_axis earlier = 0; earlier < axis; earlier++)
			tp_srx_intersect(&piece->on[earlier], &common->on[earlier]);
		tp_range_set_subtract(&piece->on[axis], &common->on[axis]);
		tp_srx_boxes_add(pieces, piece);
	}
}

void tp_srx_boxes_subtract(GPtrArray **boxes, const struct tp_srx_box *unwanted)
{
	g_autoptr(GPtrArray) before = *boxes;

	*boxes = tp_srx_boxes();
	for (guint i = 0; i < before->len; i++) {
		struct tp_srx_box *common = tp_srx_box_copy(before->pdata[i]);

		for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++)
			tp_srx_intersect(&common->on[axis], &unwanted->on[axis]);
		if (is_empty(common))
			g_ptr_array_add(*boxes, tp_srx_box_copy(before->pdata[i]));
		else
			add_pieces(*boxes, before->pdata[i], common);
		tp_srx_box_free(common);
	}
}

static void add_numbers(struct tp_range_set *services, unsigned protocol,
			const struct tp_range_set *numbers)
{
	for (size_t i = 0; i < numbers->count; i++)
		tp_range_set_add(services,
				 tp_srx_service_number(protocol, numbers->ranges[i].first),
				 tp_srx_service_number(protocol, numbers->ranges[i].last));
	tp_range_set_normalise(services);
}

void tp_srx_box_keep_numbers(struct tp_srx_box *box, bool of_icmp,
			     const struct tp_range_set *numbers)
{
	struct tp_range_set kept = {0};

	add_numbers(&kept, of_icmp ? TP_SRX_ICMP : TP_SRX_TCP, numbers);
	add_numbers(&kept, of_icmp ? TP_SRX_ICMPV6 : TP_SRX_UDP, numbers);
	tp_srx_intersect(&box->on[TP_SRX_SERVICE], &kept);
	tp_range_set_clear(&kept);
}

void tp_srx_box_keep_source_ports(struct tp_srx_box *box, const struct tp_range_set *ports)
{
	tp_srx_box_keep_numbers(box, false, &all_numbers);
	tp_srx_intersect(&box->on[TP_SRX_SOURCE_PORT], ports);
}

struct tp_range_set tp_srx_box_numbers(const struct tp_srx_box *box, unsigned protocol)
{
	struct tp_range_set numbers = {0};

	add_numbers(&numbers, protocol, &all_numbers);
	tp_srx_intersect(&numbers, &box->on[TP_SRX_SERVICE]);
	for (size_t i = 0; i < numbers.count; i++)
		numbers.ranges[i] = (struct tp_range){numbers.ranges[i].first & UINT16_MAX,
						      numbers.ranges[i].last & UINT16_MAX};
	return numbers;
}

static struct tp_srx_box *reversed_without_services(const struct tp_srx_box *box)
{
	struct tp_srx_box *asker = g_new0(struct tp_srx_box, 1);

	tp_range_set_add_all(&asker->on[TP_SRX_SOURCE], &box->on[TP_SRX_DESTINATION]);
	tp_range_set_add_all(&asker->on[TP_SRX_DESTINATION], &box->on[TP_SRX_SOURCE]);
	return asker;
}

/* A protocol without ports answers with itself, and a ping with another type. */
static void add_other_askers(struct tp_srx_box *asker, const struct tp_srx_box *box)
{
	static const unsigned pings[][3] = {{TP_SRX_ICMP, 0, 8}, {TP_SRX_ICMPV6, 129, 128}};
	struct tp_range_set *services = &asker->on[TP_SRX_SERVICE];

	for (unsigned protocol = 0; protocol <= UINT8_MAX; protocol++)
		if (!tp_srx_has_ports(protocol) && !tp_srx_is_icmp(protocol) &&
		    tp_range_set_contains(&box->on[TP_SRX_SERVICE],
					  tp_srx_service_number(protocol, 0)))
			add_numbers(services, protocol, &all_numbers);
	for (size_t i = 0; i < G_N_ELEMENTS(pings); i++)
		if (tp_range_set_contains(&box->on[TP_SRX_SERVICE],
					  tp_srx_service_number(pings[i][0], pings[i][1])))
			add_numbers(services, pings[i][0],
				    &(struct tp_range_set){
					    &(struct tp_range){pings[i][2], pings[i][2]}, 1, 1});
}

void tp_srx_boxes_add_askers(GPtrArray *boxes, const struct tp_srx_box *box)
{
	static const unsigned with_ports[] = {TP_SRX_TCP, TP_SRX_UDP};
	struct tp_srx_box *plain = reversed_without_services(box);

	tp_range_set_add_all(&plain->on[TP_SRX_SOURCE_PORT], &all_numbers);
	if (tp_srx_is_all(&box->on[TP_SRX_SERVICE], tp_srx_service_number(UINT8_MAX, UINT16_MAX))) {
		tp_range_set_add_all(&plain->on[TP_SRX_SERVICE], &box->on[TP_SRX_SERVICE]);
		tp_srx_boxes_add(boxes, plain);
		return;
	}
	add_other_askers(plain, box);
	for (size_t i = 0; i < G_N_ELEMENTS(with_ports); i++) {
		struct tp_srx_box *asker = reversed_without_services(box);

		asker->on[TP_SRX_SOURCE_PORT] = tp_srx_box_numbers(box, with_ports[i]);
		add_numbers(
			&(tp_srx_is_all(&asker->on[TP_SRX_SOURCE_PORT], UINT16_MAX) ? plain : asker)
				 ->on[TP_SRX_SERVICE],
			with_ports[i], &box->on[TP_SRX_SOURCE_PORT]);
		tp_srx_boxes_add(boxes, asker);
	}
	tp_srx_boxes_add(boxes, plain);
}
