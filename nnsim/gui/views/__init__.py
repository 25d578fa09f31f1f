"""The panes that show the figures of `nnsim.views`."""
