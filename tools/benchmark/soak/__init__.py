"""Wears a real firewall with everything at once, and sees whether it gives all back."""
