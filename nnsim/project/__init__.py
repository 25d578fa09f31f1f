"""All that a window holds and a `.nnsim` file keeps."""
