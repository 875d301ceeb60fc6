"""The operating system: child processes, interrupts, threads, files and text."""
