"""Feed-forward networks. Their family is the plain case of `nnsim.network.family`."""
