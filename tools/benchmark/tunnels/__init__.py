"""IPsec tunnels, and the stock strongSwan at their far end."""
