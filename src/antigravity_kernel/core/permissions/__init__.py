"""Who may do what: the gate, its rules and the workspace."""
