"""Turnpike with FRR, among routers that run FRR too."""
