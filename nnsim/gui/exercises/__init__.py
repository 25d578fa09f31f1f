"""The gallery of exercises, the bar that follows one, and the dialog that makes one."""
