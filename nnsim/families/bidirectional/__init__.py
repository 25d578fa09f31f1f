"""The bidirectional associative memory: two layers that recall each other."""
