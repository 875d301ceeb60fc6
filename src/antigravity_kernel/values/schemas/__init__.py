"""Python types and functions as JSON Schemas, and the checks on what comes back."""
