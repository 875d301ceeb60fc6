"""What the user has typed at a password prompt in this process.

It is kept from the start of a kernel, before there is an agent, so it imports nothing.
"""

answers: list[str] = []
