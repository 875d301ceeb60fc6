"""Getting a model when a prompt needs one."""
