"""A turn as ordinary cells: Keep as cells, `%agent code` and `antigravity-kernel export`."""
