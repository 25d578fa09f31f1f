"""Pattern sets, their generators and their edits."""
