"""What there is to see inside a network, as figures that know nothing of the window."""
