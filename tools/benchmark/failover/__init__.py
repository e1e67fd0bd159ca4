"""A pair of firewalls between real Linux hosts, and the traffic that crosses it."""
