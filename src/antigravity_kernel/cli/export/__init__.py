"""`antigravity-kernel export`: a notebook without its prompts, as a notebook or a script."""
