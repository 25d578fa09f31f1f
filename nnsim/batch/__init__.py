"""SNNS's batch language. A script can run shell commands, so only `nnsim batchman` runs one."""
