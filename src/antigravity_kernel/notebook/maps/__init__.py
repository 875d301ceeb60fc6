"""`agent.map`, in this process or on the workers of a cluster."""
