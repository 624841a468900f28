"""Model definitions. Each is written once; the fast CPU engine runs exports of these."""
