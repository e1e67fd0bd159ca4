"""What the system tests are built from. lab/network.py has a drawing of the network."""
