"""The subcommands of `antigravity-kernel`."""
